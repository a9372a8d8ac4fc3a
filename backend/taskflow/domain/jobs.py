"""A job is a definition: which handler runs, where, and under what policy."""

from datetime import datetime
from typing import Any, Literal, TypeAlias, TypeVar

import msgspec

from taskflow.domain.documents import (
    Document,
    Priority,
    Slug,
    TimeoutMs,
    Value,
    convert,
    merge_patch,
)
from taskflow.domain.errors import InvalidInput
from taskflow.domain.payloads import check_value, encode_payload
from taskflow.domain.retry import RetryOptions, RetryPolicy

S = TypeVar("S", bound=msgspec.Struct)

Isolation: TypeAlias = Literal["shared", "process"]
JobStatus: TypeAlias = Literal["active", "paused"]

DEFAULT_QUEUE = "default"
BUILT_IN_HANDLERS = ("noop", "log", "echo", "slow", "fail")
# Keeps a function called `log` apart from the built-in handler of that name.
PYTHON_PREFIX = "python:"


class JobDefinition(Document, kw_only=True):
    name: str
    handler: str
    description: str = ""
    queue: Slug = DEFAULT_QUEUE
    host: Slug | None = None
    priority: Priority | None = None
    timeout_ms: TimeoutMs | None = None
    retry: RetryOptions = RetryOptions()
    isolation: Isolation | None = None
    config: dict[str, Any] = {}
    payload: Any = None


class Job(JobDefinition, kw_only=True, forbid_unknown_fields=False):
    id: str
    status: JobStatus
    created_at: datetime
    updated_at: datetime

    @property
    def definition(self) -> JobDefinition:
        return JobDefinition(**{f: getattr(self, f) for f in JobDefinition.__struct_fields__})


class JobFilter(Document):
    q: str | None = None
    status: JobStatus | None = None
    queue: str | None = None


class Policy(Value, frozen=True):
    """What applies to a run once everything that it inherits is filled in."""

    priority: int = 0
    timeout_ms: int | None = 3_600_000
    retry: RetryPolicy = RetryPolicy()

    def updated(self, priority: int | None, timeout: int | None, retry: RetryOptions) -> "Policy":
        return Policy(
            self.priority if priority is None else priority,
            timeout or self.timeout_ms,
            self.retry.updated(retry),
        )


def policy_of(job: JobDefinition) -> Policy:
    return Policy().updated(job.priority, job.timeout_ms, job.retry)


def check_definition(job: JobDefinition) -> None:
    _check_name(job.name, "name")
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


def patched(job: JobDefinition, patch: dict[str, Any]) -> JobDefinition:
    for field, value in patch.items():
        check_value(value, field)
    merged = merge_patch(msgspec.to_builtins(job), patch)
    # A payload is the user's own data: its nulls are values, not removals.
    merged["payload"] = patch.get("payload", job.payload)
    return convert(merged, JobDefinition)


def redeclared(current: S, before: S, after: S) -> S:
    """Apply what changed in code, and keep what operators have edited since."""
    changes = {}
    for field in current.__struct_fields__:
        kept, old, new = (getattr(version, field) for version in (current, before, after))
        if new != old:
            are_nested = all(isinstance(value, msgspec.Struct) for value in (kept, old, new))
            changes[field] = redeclared(kept, old, new) if are_nested else new
    return msgspec.structs.replace(current, **changes)


def _check_name(name: str, field: str) -> None:
    if not 0 < len(name) <= 200 or not name.isprintable() or name != name.strip():
        raise InvalidInput(field, "must be 1 to 200 printable characters, with no outer spaces")
    if name.isdigit() or "/" in name or name in (".", ".."):
        raise InvalidInput(field, "must not be a number or contain '/', since it is used in URLs")
