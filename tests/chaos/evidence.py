"""What the checker is given: what was asked, what handlers did, and what Postgres recorded."""

from datetime import datetime
from typing import Literal

from msgspec import Struct, field

from tests.chaos.ledger import Execution
from tests.chaos.rules import MAX_ATTEMPTS


class Wish(Struct, frozen=True, gc=False):
    """A run, as it is asked for. Its payload carries a tag that no other has."""

    job: str
    failures: int = 0
    """So many of its attempts fail on purpose."""
    seconds: float = 0
    max_attempts: int = MAX_ATTEMPTS
    key: int | None = None
    delay_ms: int = 0
    host: str | None = None
    after: range = range(0)
    """The tags of its parents in a workflow."""


class Request(Struct):
    tags: range
    answer: Literal["accepted", "none", "refused"] = "none"
    """A timeout, a cut connection or a 503 counts as none: the runs may or may not exist."""
    run_ids: list[int] | None = None


class Run(Struct, gc=False):
    id: int
    job: str
    status: str
    attempts: int
    tag: int | None = None
    result: str | None = None
    tick: datetime | None = None


class Attempt(Struct, gc=False):
    run_id: int
    number: int
    outcome: str
    error: str | None = None


class Ticks(Struct):
    """An entry in the product's own record of a schedule."""

    job: str
    outcome: str
    at: datetime
    last_at: datetime
    count: int
    run_id: int | None


class Evidence(Struct):
    wishes: dict[int, Wish] = {}
    """By tag."""
    requests: list[Request] = []
    scheduled_from: datetime | None = None
    scheduled_until: datetime | None = None
    executions: list[Execution] = []
    runs: dict[int, Run] = {}
    attempts: list[Attempt] = []
    """In the order of their runs and numbers."""
    ticks: list[Ticks] = []
    unfinished_workflows: list[int] = []
    witnessed: set[tuple[int, int, str]] = field(default_factory=set)
    """Outcomes that were read during the faults: the run, the attempt or else 0, the outcome."""
    killed: set[int] = field(default_factory=set)
    left_behind: list[str] = []
    surprises: list[str] = []
    """Answers and exits that no fault excuses."""
