"""What is asked of an enqueue, and what comes back."""

import hashlib
import json
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import msgspec

from taskflow.application.catalog import Plan
from taskflow.application.ports.runs import (
    Exclusive,
    Inserted,
    NewRuns,
    Placement,
)
from taskflow.domain.errors import TooLarge
from taskflow.domain.payloads import encode_payload
from taskflow.domain.routes import route_of
from taskflow.domain.runs import (
    MAX_BULK,
    NO_OVERRIDES,
    Overrides,
    Run,
    RunOptions,
    RunStatus,
    Trigger,
    parse_overrides,
)


class Order(NamedTuple):
    """Runs that share their options. A payload is checked JSON, or None for the job's own."""

    options: RunOptions
    payloads: Sequence[str | None]
    own: Overrides = NO_OVERRIDES
    """What TaskFlow itself adds to the runs."""

    def within(self, trace: Overrides) -> "Order":
        own = msgspec.structs.replace(
            self.own, traceparent=trace.traceparent, tracestate=trace.tracestate
        )
        return self._replace(own=own)


class Receipt(NamedTuple):
    ids: list[int]
    runs: list[NewRuns]
    job_name: str
    inserted: Inserted | None
    """None for a repeat: the IDs are those of the first request with its idempotency key."""

    def as_run(self) -> Run | None:
        """The first run as it was inserted, which saves reading it back."""
        if self.inserted is None or self.ids[0] in self.inserted.merged:
            return None
        (placement, payloads, *_), now = self.runs[0], self.inserted.at
        status = self.inserted.held_back.get(self.ids[0], RunStatus.QUEUED)
        due = placement.run_at or now + timedelta(milliseconds=placement.delay_ms or 0)
        expires_at = placement.expires_at
        if placement.expires_in_ms and not expires_at:
            expires_at = max(due, now) + timedelta(milliseconds=placement.expires_in_ms)
        overrides = parse_overrides(placement.overrides)
        return Run(
            id=str(self.ids[0]),
            job_id=str(placement.job_id),
            job=self.job_name,
            title=overrides.title,
            queue=placement.queue,
            status=status,
            trigger=placement.trigger,
            priority=placement.priority,
            created_at=now,
            run_at=due.astimezone(UTC) if status is RunStatus.DELAYED else None,
            payload=msgspec.Raw(payloads[0]),
            overrides=overrides,
            expires_at=expires_at and expires_at.astimezone(UTC),
        )


NO_OPTIONS = RunOptions()


def prepare(plan: Plan, order: Order, trigger: Trigger = "manual") -> NewRuns:
    options, payloads, own = order
    if trigger == "manual" and own is NO_OVERRIDES and options == NO_OPTIONS:
        plan.usual = shape = plan.usual or _shape(plan, options, own, trigger)
    else:
        shape = _shape(plan, options, own, trigger)
    default = encode_payload(plan.job.payload) if None in payloads else ""
    filled = [payload or default for payload in payloads]
    return NewRuns(shape.placement, filled, shape.is_gated, shape.exclusive)


def _shape(plan: Plan, options: RunOptions, own: Overrides, trigger: Trigger) -> NewRuns:
    """Everything but the payloads."""
    job = plan.job
    if options != NO_OPTIONS:
        own = options.over(own)
    queue = options.queue or job.queue
    placement = Placement(
        int(job.id),
        queue,
        route_of(queue, job.handler, options.host or job.host),
        plan.policy_for(queue).priority if options.priority is None else options.priority,
        trigger,
        None if own == NO_OVERRIDES else msgspec.json.encode(own).decode(),
        options.debounce_ms or options.delay_ms,
        options.run_at,
        options.expires_in_ms or job.expires_in_ms,
        options.expires_at,
    )
    exclusive = None
    if options.unique_key or options.debounce_ms:
        key = options.unique_key or options.debounce_key or ""
        exclusive = Exclusive(placement.job_id, not options.unique_key, key)
    return NewRuns(placement, (), bool(plan.gates(queue)), exclusive)


def check_count(count: int) -> None:
    if count > MAX_BULK:
        raise TooLarge("runs", f"has {count:,} items; the limit is {MAX_BULK:,} a call")


def fingerprint_of(orders: Sequence[Order]) -> bytes:
    """Equal for requests that mean the same, whatever their JSON's layout or their trace."""
    digest = hashlib.sha256()
    for options, payloads, own in orders:
        shared = {
            name: value.timestamp() if isinstance(value, datetime) else value
            for name, value in msgspec.structs.asdict(options).items()
            if value is not None
        }
        if own.config:
            # Which terminal a command was sent from is no part of the request.
            env = own.config.get("env", {}) | {"PATH": ""}
            shared["config"] = own.config | {"env": env, "fallbackDir": ""}
        for payload in payloads:
            meaning = [shared, [] if payload is None else [json.loads(payload)]]
            digest.update(msgspec.json.encode(meaning, order="sorted"))
    return digest.digest()
