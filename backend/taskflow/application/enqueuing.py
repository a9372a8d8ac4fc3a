"""The way in. Every new run is prepared, inserted and published here."""

import hashlib
import json
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from itertools import accumulate, pairwise
from typing import NamedTuple

import msgspec

from taskflow.application.catalog import Catalog, Plan
from taskflow.application.coalescer import Coalescer
from taskflow.application.dispatcher import Dispatcher
from taskflow.application.ports.definitions import Transactions
from taskflow.application.ports.runs import (
    IdempotencyKey,
    Inserted,
    KeyUse,
    NewRuns,
    Placement,
    RunWriter,
)
from taskflow.domain.errors import Contended, InvalidInput, TooLarge, Unavailable
from taskflow.domain.payloads import encode_payload
from taskflow.domain.routes import Lane, route_of
from taskflow.domain.runs import MAX_BULK, Overrides, Run, RunOptions, RunRequest, RunStatus
from taskflow.domain.users import Actor, Role

MAX_BULK_BYTES = 32 * 1024 * 1024
# A run weighs one unit, and so do this many characters of payload.
_CHARACTERS_PER_UNIT = 1000


class Order(NamedTuple):
    """Runs that share their options. A payload is checked JSON, or None for the job's own."""

    options: RunOptions
    payloads: Sequence[str | None]


class Receipt(NamedTuple):
    ids: list[int]
    runs: list[NewRuns]
    job_name: str
    inserted: Inserted | None
    """None for a repeat: the IDs are those of the first request with its idempotency key."""

    def as_run(self) -> Run | None:
        """The first run as it was inserted, which saves reading it back."""
        if self.inserted is None:
            return None
        (placement, payloads), now = self.runs[0], self.inserted.at
        status = self.inserted.held_back.get(self.ids[0], RunStatus.QUEUED)
        due = placement.run_at or now + timedelta(milliseconds=placement.delay_ms or 0)
        return Run(
            id=str(self.ids[0]),
            job_id=str(placement.job_id),
            job=self.job_name,
            queue=placement.queue,
            status=status,
            trigger=placement.trigger,
            priority=placement.priority,
            created_at=now,
            run_at=due.astimezone(UTC) if status is RunStatus.DELAYED else None,
            payload=msgspec.Raw(payloads[0]),
            overrides=msgspec.json.decode(placement.overrides or "{}", type=Overrides),
        )


class _Request(NamedTuple):
    plan: Plan
    runs: list[NewRuns]
    size: int
    verify: bool
    key: IdempotencyKey | None
    fingerprint: bytes


class _StalePlan(Unavailable):
    """Turns back a whole batch. Its requests come again, with fresh plans."""


class Enqueuing:
    def __init__(
        self, catalog: Catalog, writer: RunWriter, database: Transactions, dispatcher: Dispatcher
    ) -> None:
        self._catalog = catalog
        self._writer = writer
        self._database = database
        self._dispatcher = dispatcher
        # Runs with keys can wait on locks, so they stay out of the others' way.
        self._plain = Coalescer(self._insert_plain, batch_size=5000, capacity=100_000)
        self._keyed = Coalescer(self._insert_keyed, batch_size=5000, capacity=100_000)

    async def enqueue(
        self, actor: Actor, job: str, orders: Sequence[Order], key: str | None = None
    ) -> Receipt:
        """Accept all of the runs or none. When this returns, Postgres has committed them."""
        actor.require(Role.OPERATOR, "enqueue runs")
        cached = self._catalog.cached(job)
        while True:
            plan = cached or await self._catalog.load(job)
            try:
                return await self._submit(plan, orders, key, verify=plan is cached)
            except _StalePlan:
                cached = None

    async def enqueue_requests(
        self, actor: Actor, job: str, requests: Sequence[RunRequest], key: str | None = None
    ) -> Receipt:
        """For runs that arrived as JSON, and have yet to be checked."""
        _check_count(len(requests))
        orders: list[tuple[RunOptions, list[str | None]]] = []
        for index, request in enumerate(requests):
            try:
                options, payload = request.checked()
            except InvalidInput as error:
                raise error.under(f"runs[{index}]") from None
            if not orders or orders[-1][0] != options:
                orders.append((options, []))
            orders[-1][1].append(payload)
        return await self.enqueue(actor, job, [Order(*order) for order in orders], key)

    async def _submit(
        self, plan: Plan, orders: Sequence[Order], key: str | None, *, verify: bool
    ) -> Receipt:
        runs = [_prepare(plan, order) for order in orders]
        count = characters = 0
        for _, payloads in runs:
            count += len(payloads)
            characters += sum(map(len, payloads))
        _check_count(count)
        if characters > MAX_BULK_BYTES:
            raise TooLarge("runs", "the payloads of one call may add up to 32 MiB")
        weight = count + characters // _CHARACTERS_PER_UNIT

        if key is None:
            return await self._plain.submit(_Request(plan, runs, count, verify, None, b""), weight)
        scoped = IdempotencyKey(int(plan.job.id), _checked_key(key))
        request = _Request(plan, runs, count, verify, scoped, _fingerprint(orders))
        try:
            return await self._keyed.submit(request, weight)
        except Contended:
            # Someone's open transaction holds a key. Alone, only those who need it wait for it.
            return (await self._insert_keyed([request], patient=True))[0]

    async def _insert_plain(self, requests: list[_Request]) -> list[Receipt]:
        receipts = await self._insert(requests)
        self._announce(receipts)
        return receipts

    async def _insert_keyed(
        self, requests: list[_Request], *, patient: bool = False
    ) -> list[Receipt]:
        first = {request.key: request for request in reversed(requests) if request.key}
        async with self._database.transaction():
            fingerprints = {key: request.fingerprint for key, request in first.items()}
            uses = await self._writer.reserve_keys(fingerprints, patient=patient)
            for request in requests:
                _check_repeat(request, uses, fingerprints)
            fresh = {key: first[key] for key in reversed(first) if key not in uses}
            made = dict(zip(fresh, await self._insert(list(fresh.values())), strict=True))
            await self._writer.bind_keys({key: receipt.ids for key, receipt in made.items()})
        self._announce(list(made.values()))

        def receipt_for(request: _Request, key: IdempotencyKey) -> Receipt:
            if fresh.get(key) is request:
                return made[key]
            ids = uses[key].run_ids if key in uses else made[key].ids
            return Receipt(ids, request.runs, request.plan.job.name, None)

        return [receipt_for(request, request.key) for request in requests if request.key]

    async def _insert(self, requests: list[_Request]) -> list[Receipt]:
        revision = min((r.plan.revision for r in requests if r.verify), default=None)
        runs = [runs for request in requests for runs in request.runs]
        inserted = await self._writer.insert_many(runs, revision)
        if inserted is None:
            raise _StalePlan
        bounds = pairwise(accumulate((request.size for request in requests), initial=0))
        return [
            Receipt(inserted.ids[start:end], request.runs, request.plan.job.name, inserted)
            for request, (start, end) in zip(requests, bounds, strict=True)
        ]

    def _announce(self, receipts: list[Receipt]) -> None:
        for ids, runs, _, inserted in receipts:
            held_back = inserted.held_back if inserted else {}
            start = 0
            for placement, payloads in runs:
                # Runs that share a placement share their first status.
                status = held_back.get(ids[start]) if payloads else RunStatus.WAITING
                if status is None:
                    lane = Lane(placement.route, placement.priority)
                    self._dispatcher.publish(lane, ids[start : start + len(payloads)])
                elif status is RunStatus.DELAYED:
                    self._dispatcher.wake_relay()
                start += len(payloads)


_NO_OPTIONS = RunOptions()
_NO_OVERRIDES = Overrides()


def _prepare(plan: Plan, order: Order) -> NewRuns:
    job, (options, payloads) = plan.job, order
    overrides = None
    if options != _NO_OPTIONS and (own := options.overrides) != _NO_OVERRIDES:
        overrides = msgspec.json.encode(own).decode()
    queue = options.queue or job.queue
    placement = Placement(
        int(job.id),
        queue,
        route_of(queue, job.handler, options.host or job.host),
        plan.policy.priority if options.priority is None else options.priority,
        "manual",
        overrides,
        options.delay_ms,
        options.run_at,
    )
    default = encode_payload(job.payload) if None in payloads else ""
    return NewRuns(placement, [payload or default for payload in payloads])


def _check_count(count: int) -> None:
    if count > MAX_BULK:
        raise TooLarge("runs", f"has {count:,} items; the limit is {MAX_BULK:,} a call")


def _checked_key(key: str) -> str:
    if not 0 < len(key) <= 255 or not key.isprintable():
        raise InvalidInput("Idempotency-Key", "must be 1 to 255 printable characters")
    return key


def _fingerprint(orders: Sequence[Order]) -> bytes:
    """Equal for requests that mean the same, however their JSON is laid out."""
    digest = hashlib.sha256()
    for options, payloads in orders:
        shared = {
            name: value.timestamp() if isinstance(value, datetime) else value
            for name, value in msgspec.structs.asdict(options).items()
            if value is not None
        }
        for payload in payloads:
            meaning = [shared, [] if payload is None else [json.loads(payload)]]
            digest.update(msgspec.json.encode(meaning, order="sorted"))
    return digest.digest()


def _check_repeat(
    request: _Request, uses: dict[IdempotencyKey, KeyUse], fresh: dict[IdempotencyKey, bytes]
) -> None:
    if key := request.key:
        first = uses[key].fingerprint if key in uses else fresh[key]
        if first != request.fingerprint:
            raise InvalidInput("Idempotency-Key", "was already used with a different request")
