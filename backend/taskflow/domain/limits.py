"""Limits, and the gates that hold runs back for them.

A run passes the gates of its key, its job and its queue, in that order. It keeps each slot while
it waits for the next, so the order rules out deadlock, and a crowded key waits at its own gate
rather than in front of the others.
"""

import re
from enum import IntEnum
from typing import Annotated, NamedTuple

from msgspec import Meta

from taskflow.domain.documents import TimeoutMs, Value
from taskflow.domain.durations import format_ms, to_ms
from taskflow.domain.errors import InvalidInput

Slots = Annotated[int, Meta(ge=1, le=1_000_000)]


class Rate(Value, frozen=True):
    """At most `count` starts in any stretch of `perMs`."""

    count: Slots
    per_ms: TimeoutMs


class Limits(Value, frozen=True, omit_defaults=True):
    concurrency: Slots | None = None
    rate: Rate | None = None
    key: Annotated[str, Meta(min_length=1, max_length=200)] | None = None
    """A field of the payload, such as `customer` or `order.shop`."""
    key_concurrency: Slots | None = None
    key_rate: Rate | None = None

    def check(self) -> None:
        if bool(self.key) != bool(self.key_concurrency or self.key_rate):
            reason = "needs keyConcurrency or keyRate" if self.key else "is required"
            raise InvalidInput("limits.key", reason)


def read_rate(text: str, field: str = "") -> dict[str, int]:
    """A rate as people type it, in the form that a document has."""
    found = re.fullmatch(r"([0-9]{1,9}) ?/ ?([0-9.]*)(ms|[smhd])", text.strip().lower())
    if not found:
        raise InvalidInput(field, f"{text[:60]!r} is not a rate such as 100/s, 5/m or 20/10s")
    return {"count": int(found[1]), "perMs": to_ms((found[2] or "1") + found[3], field)}


def format_rate(rate: Rate | None) -> str | None:
    if rate is None:
        return None
    return f"{rate.count}/{re.sub('^1(?=[a-z]+$)', '', format_ms(rate.per_ms))}"


class Stage(IntEnum):
    KEY = 1
    JOB = 2
    QUEUE = 3

    def gate_of(self, subject: int | str) -> str:
        return f"{self.name.lower()} {subject}"


class Gate(NamedTuple):
    """`subject` is a job's ID or a queue's name. A key's gate stands for one gate per value."""

    stage: Stage
    subject: str
    paused: bool = False
    most: int | None = None
    rate: Rate | None = None
    key: str | None = None

    @property
    def name(self) -> str:
        return self.stage.gate_of(self.subject)

    @property
    def holds_back(self) -> bool:
        return bool(self.paused or self.most or self.rate)


def job_gates(job_id: str, paused: bool, limits: Limits) -> list[Gate]:
    gates = [
        Gate(Stage.KEY, job_id, False, limits.key_concurrency, limits.key_rate, limits.key),
        Gate(Stage.JOB, job_id, paused, limits.concurrency, limits.rate),
    ]
    return [gate for gate in gates if gate.holds_back]


def parse_gate(name: str) -> tuple[Stage, str, str]:
    """The stage, the subject and the key's value in what a run waits behind."""
    stage, subject, value = [*name.split(" ", 2), ""][:3]
    return Stage[stage.upper()], subject, value
