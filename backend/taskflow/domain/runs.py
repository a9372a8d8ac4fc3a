"""A run is one request to execute a job."""

from datetime import datetime
from enum import StrEnum
from typing import Annotated, Literal, TypeAlias

import msgspec
from msgspec import Meta, Raw

from taskflow.domain.attempts import Attempt
from taskflow.domain.documents import (
    AttemptCount,
    DelayMs,
    Document,
    Instant,
    Priority,
    Slug,
    TimeoutMs,
    Value,
    View,
    check_instant,
)
from taskflow.domain.errors import InvalidInput
from taskflow.domain.logs import LogLine
from taskflow.domain.payloads import check_payload
from taskflow.domain.retry import RetryOptions

MAX_BULK = 10_000
NULL = Raw(b"null")

Trigger: TypeAlias = Literal["manual"]


class RunStatus(StrEnum):
    DELAYED = "delayed"
    WAITING = "waiting"
    QUEUED = "queued"
    RUNNING = "running"
    RETRYING = "retrying"
    SUCCEEDED = "succeeded"
    DEAD_LETTERED = "dead_lettered"
    CANCELLED = "cancelled"


FINISHED = (RunStatus.SUCCEEDED, RunStatus.DEAD_LETTERED, RunStatus.CANCELLED)
UNFINISHED = tuple(status for status in RunStatus if status not in FINISHED)


class Overrides(Value, frozen=True, omit_defaults=True):
    """What a run keeps for itself instead of inheriting from its job."""

    host: str | None = None
    timeout_ms: int | None = None
    retry: RetryOptions = RetryOptions()


class RunOptions(Value, frozen=True, omit_defaults=True):
    delay_ms: DelayMs | None = None
    run_at: Instant | None = None
    priority: Priority | None = None
    queue: Slug | None = None
    host: Slug | None = None
    timeout_ms: TimeoutMs | None = None
    max_attempts: AttemptCount | None = None

    def check(self) -> None:
        if self.run_at and self.delay_ms is not None:
            raise InvalidInput("runAt", "cannot be combined with a delay")
        check_instant(self.run_at, "runAt")

    @property
    def overrides(self) -> Overrides:
        return Overrides(self.host, self.timeout_ms, RetryOptions(max_attempts=self.max_attempts))


class RunRequest(RunOptions, frozen=True):
    # Through a factory, as every Raw default is: JSON Schema could not show it as a value.
    payload: Raw = msgspec.field(default_factory=Raw)

    def checked(self) -> tuple[RunOptions, str | None]:
        self.check()
        options = RunOptions(*msgspec.structs.astuple(self)[:-1])
        return options, check_payload(bytes(self.payload)) if self.payload else None


class BulkRequest(Document):
    runs: list[RunRequest]


class RunIds(View):
    ids: list[str]


class RetryRequest(Document):
    payload: Raw = msgspec.field(default_factory=Raw)
    """Replaces the run's payload."""


class Selection(Document, omit_defaults=True):
    """Which runs a bulk action applies to. Every part that is given has to match."""

    ids: Annotated[list[str], Meta(max_length=MAX_BULK)] | None = None
    job: str | None = None
    queue: Slug | None = None
    status: list[RunStatus] = []
    since: Instant | None = None
    until: Instant | None = None
    all: bool = False
    """Must be set to act on everything, so that an empty body cannot."""


class Affected(View):
    count: int


class RunSummary(View, kw_only=True):
    id: str
    job_id: str
    job: str
    queue: str
    status: RunStatus
    trigger: Trigger
    priority: int
    attempt: int = 0
    error: str | None = None
    cancel_requested: bool = False
    created_at: datetime
    run_at: datetime | None = None
    started_at: datetime | None = None
    finished_at: datetime | None = None
    duration_ms: float | None = None


class Run(RunSummary, kw_only=True):
    payload: Raw
    result: Raw = msgspec.field(default_factory=lambda: NULL)
    overrides: Overrides = Overrides()
    attempts: list[Attempt] = []
    logs: list[LogLine] = []


class RunResult(View):
    id: str
    status: RunStatus
    result: Raw
    error: str | None


class RunFilter(Value, frozen=True):
    ids: tuple[int, ...] | None = None
    job_id: int | None = None
    queue: str | None = None
    statuses: tuple[RunStatus, ...] = ()
    since: datetime | None = None
    until: datetime | None = None
