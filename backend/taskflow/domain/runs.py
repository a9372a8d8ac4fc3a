"""A run is one request to execute a job."""

from datetime import datetime
from enum import StrEnum
from typing import Annotated, Any, Literal, TypeAlias

import msgspec
from msgspec import Meta, Raw

from taskflow.domain.attempts import Attempt
from taskflow.domain.callbacks import Callbacks
from taskflow.domain.commands import FilePath
from taskflow.domain.dead_letters import Fingerprint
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
from taskflow.domain.errors import InvalidInput, NotFound
from taskflow.domain.logs import LogLine
from taskflow.domain.payloads import check_payload, check_value
from taskflow.domain.progress import Progress
from taskflow.domain.retry import RetryOptions

MAX_BULK = 10_000
MOST_AHEAD = 10_000
NULL = Raw(b"null")

Trigger: TypeAlias = Literal["manual", "schedule", "backfill", "callback", "alert"]

RunKey = Annotated[str, Meta(min_length=1, max_length=255)]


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
UNSTARTED = tuple(status for status in UNFINISHED if status is not RunStatus.RUNNING)


class Overrides(Value, frozen=True, omit_defaults=True):
    """What a run keeps for itself instead of inheriting from its job."""

    host: str | None = None
    timeout_ms: int | None = None
    retry: RetryOptions = RetryOptions()
    callbacks: Callbacks | None = None
    config: dict[str, Any] | None = None
    """Only in runs of TaskFlow's own jobs, which have none."""
    title: str | None = None
    tick: datetime | None = None
    unique_key: str | None = None
    workflow: str | None = None
    step: str | None = None
    traceparent: str | None = None
    """The span that enqueued it."""
    tracestate: str | None = None


NO_OVERRIDES = Overrides()
_decode_overrides = msgspec.json.Decoder(Overrides).decode


def parse_overrides(stored: str | None) -> Overrides:
    return _decode_overrides(stored) if stored else NO_OVERRIDES


class RunOptions(Value, frozen=True, omit_defaults=True):
    delay_ms: DelayMs | None = None
    run_at: Instant | None = None
    priority: Priority | None = None
    queue: Slug | None = None
    host: Slug | None = None
    timeout_ms: TimeoutMs | None = None
    max_attempts: AttemptCount | None = None
    callbacks: Callbacks | None = None
    unique_key: RunKey | None = None
    """While a run of the job with this key is unfinished, it stands for the new one."""
    debounce_ms: TimeoutMs | None = None
    """Wait for this much quiet. Until then, a new run only replaces the payload."""
    debounce_key: RunKey | None = None
    expires_in_ms: TimeoutMs | None = None
    """Cancel it rather than start an attempt this long after it first fell due."""
    expires_at: Instant | None = None

    def check(self) -> None:
        if self.run_at and self.delay_ms is not None:
            raise InvalidInput("runAt", "cannot be combined with a delay")
        check_instant(self.run_at, "runAt")
        check_instant(self.expires_at, "expiresAt")
        if self.expires_at and self.expires_in_ms:
            raise InvalidInput("expiresAt", "cannot be combined with expiresInMs")
        if self.debounce_ms and (self.run_at or self.delay_ms is not None or self.unique_key):
            raise InvalidInput("debounceMs", "cannot be combined with a delay, runAt or uniqueKey")
        if self.debounce_key and not self.debounce_ms:
            raise InvalidInput("debounceKey", "needs debounceMs")
        check_value(self.unique_key, "uniqueKey")
        check_value(self.debounce_key, "debounceKey")
        if self.callbacks:
            self.callbacks.check()

    @property
    def options(self) -> "RunOptions":
        """Without what a request adds to them."""
        return RunOptions(*msgspec.structs.astuple(self)[: len(RunOptions.__struct_fields__)])

    def over(self, overrides: Overrides) -> Overrides:
        return msgspec.structs.replace(
            overrides,
            host=self.host,
            timeout_ms=self.timeout_ms,
            retry=RetryOptions(max_attempts=self.max_attempts),
            callbacks=self.callbacks,
            unique_key=self.unique_key,
        )


class RunRequest(RunOptions, frozen=True):
    # Through a factory, as every Raw default is: JSON Schema could not show it as a value.
    payload: Raw = msgspec.field(default_factory=Raw)

    def checked(self) -> tuple[RunOptions, str | None]:
        self.check()
        return self.options, check_payload(bytes(self.payload)) if self.payload else None


class BulkRequest(Document):
    runs: list[RunRequest]


class CommandRequest(RunOptions, frozen=True):
    args: list[str] = []
    """The program and its arguments, or the values for the queue's template."""
    shell: bool = False
    """Join the arguments with spaces, and give that to /bin/sh."""
    dir: FilePath | None = None
    caller_dir: FilePath | None = None
    """Used unless `dir` or the queue names a directory."""
    env: dict[str, str] = {}
    stdin: str | None = None


class BulkCommandRequest(Document):
    runs: list[CommandRequest]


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
    key: Annotated[str, Meta(max_length=255)] | None = None
    """The idempotency key that they were enqueued with."""
    group: Fingerprint | None = None
    """Their group in the DLQ."""
    all: bool = False
    """Must be set to act on everything, so that an empty body cannot."""


class Affected(View):
    count: int


class RunSummary(View, kw_only=True):
    id: str
    job_id: str
    job: str
    title: str | None = None
    """What sets it apart from its job's other runs, such as a command line."""
    queue: str
    status: RunStatus
    trigger: Trigger
    priority: int
    attempt: int = 0
    error: str | None = None
    exit_code: int | None = None
    """Of its latest command. Negative for a signal: -9 is SIGKILL."""
    cancel_requested: bool = False
    progress: Progress | None = None
    """What its handler last reported, while it runs."""
    created_at: datetime
    run_at: datetime | None = None
    started_at: datetime | None = None
    finished_at: datetime | None = None
    duration_ms: float | None = None


class Run(RunSummary, kw_only=True):
    payload: Raw
    result: Raw = msgspec.field(default_factory=lambda: NULL)
    overrides: Overrides = Overrides()
    expires_at: datetime | None = None
    runs_ahead: int | None = None
    """While it is queued: how many wait before it for the same workers, counted up to 10,000."""
    attempts: list[Attempt] = []
    logs: list[LogLine] = []


class RunResult(View):
    id: str
    status: RunStatus
    result: Raw
    error: str | None
    progress: Progress | None = None


class RunFilter(Value, frozen=True):
    ids: tuple[int, ...] | None = None
    job_id: int | None = None
    queue: str | None = None
    statuses: tuple[RunStatus, ...] = ()
    since: datetime | None = None
    until: datetime | None = None
    key: str | None = None
    group: str | None = None
    job_ids: tuple[int, ...] | None = None


def no_run(run_id: int | str) -> NotFound:
    return NotFound(f"there is no run {run_id}")
