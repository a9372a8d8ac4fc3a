"""A job is a definition: which handler runs, where, and under what policy."""

from datetime import datetime
from typing import Any, Literal, TypeAlias, TypeVar

import msgspec

from taskflow.domain.callbacks import Callbacks
from taskflow.domain.commands import COMMAND, CommandConfig
from taskflow.domain.documents import (
    Document,
    Priority,
    Slug,
    TimeoutMs,
    View,
    convert,
    narrowed,
    within,
)
from taskflow.domain.errors import Forbidden, InvalidInput, NotFound
from taskflow.domain.http_calls import HTTP, HttpConfig
from taskflow.domain.limits import Gate, Limits, job_gates
from taskflow.domain.payloads import check_value, encode_payload, with_patch
from taskflow.domain.retention import Retention
from taskflow.domain.retry import RetryOptions
from taskflow.domain.runs import RunStatus
from taskflow.domain.schedules import Schedule, ScheduleDefinition
from taskflow.domain.secrets import names_in

S = TypeVar("S", bound=msgspec.Struct)

Isolation: TypeAlias = Literal["shared", "process"]
JobStatus: TypeAlias = Literal["active", "paused"]

DEFAULT_QUEUE = "default"
BUILT_IN_HANDLERS = ("noop", "log", "echo", "slow", "fail", HTTP, COMMAND)
# Keeps a function called `log` apart from the built-in handler of that name.
PYTHON_PREFIX = "python:"
# TaskFlow's own jobs: they deliver callbacks, and hold the commands that are sent to a queue.
SYSTEM_PREFIX = "taskflow:"
# Every worker serves it, so that deliveries go out however the fleet is divided.
SYSTEM_QUEUE = "taskflow"

_CONFIGS: dict[str, type[HttpConfig | CommandConfig]] = {HTTP: HttpConfig, COMMAND: CommandConfig}


class JobDefinition(Document, kw_only=True):
    name: str
    handler: str
    description: str = ""
    queue: Slug = DEFAULT_QUEUE
    host: Slug | None = None
    priority: Priority | None = None
    timeout_ms: TimeoutMs | None = None
    expires_in_ms: TimeoutMs | None = None
    retry: RetryOptions = RetryOptions()
    isolation: Isolation | None = None
    config: dict[str, Any] = {}
    payload: Any = None
    limits: Limits = Limits()
    callbacks: Callbacks | None = None
    retention: Retention = Retention()

    @property
    def definition(self) -> "JobDefinition":
        return narrowed(self, JobDefinition)

    @property
    def secret_names(self) -> set[str]:
        return names_in([self.config, self.callbacks])


class Declaration(JobDefinition, kw_only=True):
    """What code says about a job."""

    schedule: ScheduleDefinition | None = None


class LastRun(View):
    id: str
    status: RunStatus
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None


class Job(JobDefinition, kw_only=True, forbid_unknown_fields=False):
    id: str
    status: JobStatus
    paused_by: str | None = None
    paused_at: datetime | None = None
    created_at: datetime
    updated_at: datetime
    one_at_a_time: bool = False
    """Its schedule's overlap policy holds it to a concurrency of 1."""
    schedule: Schedule | None = None
    last_run: LastRun | None = None
    """The newer of its newest finished run and the last that its schedule made."""

    @property
    def gates(self) -> list[Gate]:
        limits = self.limits
        if self.one_at_a_time:
            limits = msgspec.structs.replace(limits, concurrency=1)
        return job_gates(self.id, self.status == "paused", limits)


class JobFilter(Document):
    q: str | None = None
    status: JobStatus | None = None
    queue: str | None = None
    ids: tuple[int, ...] | None = None


def found(job: Job | None, reference: str) -> Job:
    if job is None:
        raise NotFound(f"there is no job {reference[:200]!r}")
    return job


def no_schedule(job: Job) -> NotFound:
    return NotFound(f"the job {job.name!r} has no schedule")


def is_system(name: str) -> bool:
    return name.startswith(SYSTEM_PREFIX)


def check_is_not_system(job: JobDefinition) -> None:
    if is_system(job.name):
        raise Forbidden(f"the job {job.name} is TaskFlow's own: it cannot be changed or enqueued")


def check_definition(job: JobDefinition) -> None:
    _check_name(job.name, "name")
    if is_system(job.name):
        raise InvalidInput("name", f"must not start with {SYSTEM_PREFIX}")
    if job.handler.startswith(PYTHON_PREFIX):
        _check_name(job.handler.removeprefix(PYTHON_PREFIX), "handler")
    elif job.handler not in BUILT_IN_HANDLERS:
        raise InvalidInput(
            "handler",
            f"must be one of {', '.join(BUILT_IN_HANDLERS)}, "
            f"or {PYTHON_PREFIX}NAME for a function of your app",
        )
    if len(job.description) > 2000:
        raise InvalidInput("description", "is longer than 2,000 characters")
    check_value(job.description, "description")
    check_value(job.config, "config")
    encode_payload(job.payload)
    job.limits.check()
    if job.callbacks:
        job.callbacks.check()
    if kind := _CONFIGS.get(job.handler):
        with within("config"):
            convert(job.config, kind).check()


def patched(job: JobDefinition, patch: dict[str, Any]) -> JobDefinition:
    # A payload is the user's own data: its nulls are values, not removals.
    payload = patch.get("payload", job.payload)
    return msgspec.structs.replace(with_patch(job, patch), payload=payload)


def redeclared(current: S, before: S, after: S) -> S:
    """Apply what changed in code, and keep what operators have edited since."""
    changes = {}
    for field in current.__struct_fields__:
        kept, old, new = (getattr(version, field) for version in (current, before, after))
        if new != old:
            are_nested = all(isinstance(value, msgspec.Struct) for value in (kept, old, new))
            changes[field] = redeclared(kept, old, new) if are_nested else new
    return msgspec.structs.replace(current, **changes)


def rescheduled(
    current: ScheduleDefinition | None, before: ScheduleDefinition | None, after: ScheduleDefinition
) -> ScheduleDefinition:
    """Like `redeclared`. Where the edits do not fit the new code, the code wins."""
    if current is None or before is None:
        return after
    merged = redeclared(current, before, after)
    if (before.cron, before.every_ms) != (after.cron, after.every_ms):
        merged = msgspec.structs.replace(merged, cron=after.cron, every_ms=after.every_ms)
    try:
        merged.check()
    except InvalidInput:
        return after
    return merged


def _check_name(name: str, field: str) -> None:
    if not 0 < len(name) <= 200 or not name.isprintable() or name != name.strip():
        raise InvalidInput(field, "must be 1 to 200 printable characters, with no outer spaces")
    if name.isdigit() or "/" in name or name in (".", ".."):
        raise InvalidInput(field, "must not be a number or contain '/', since it is used in URLs")
