"""A run's options as Python callers write them."""

from datetime import datetime
from typing import Any, TypedDict, Unpack

import msgspec

from taskflow.domain.documents import check_instant, convert, without_nones
from taskflow.domain.durations import Duration, optional_ms
from taskflow.domain.runs import RunOptions


class Options(TypedDict, total=False):
    delay: Duration | None
    run_at: datetime | None
    priority: int | None
    queue: str | None
    host: str | None
    timeout: Duration | None
    max_attempts: int | None
    callbacks: dict[str, Any] | None
    unique_key: str | None
    debounce: Duration | None
    debounce_key: str | None
    expires_in: Duration | None
    expires_at: datetime | None


def run_options(base: RunOptions | None = None, /, **chosen: Unpack[Options]) -> RunOptions:
    if unknown := chosen.keys() - Options.__optional_keys__:
        raise TypeError(f"a run has no option {unknown.pop()!r}")
    check_instant(chosen.get("run_at"), "run_at")
    check_instant(chosen.get("expires_at"), "expires_at")
    fields = {
        "delayMs": optional_ms(chosen.get("delay"), "delay"),
        "runAt": chosen.get("run_at"),
        "priority": chosen.get("priority"),
        "queue": chosen.get("queue"),
        "host": chosen.get("host"),
        "timeoutMs": optional_ms(chosen.get("timeout"), "timeout"),
        "maxAttempts": chosen.get("max_attempts"),
        "callbacks": chosen.get("callbacks"),
        "uniqueKey": chosen.get("unique_key"),
        "debounceMs": optional_ms(chosen.get("debounce"), "debounce"),
        "debounceKey": chosen.get("debounce_key"),
        "expiresInMs": optional_ms(chosen.get("expires_in"), "expires_in"),
        "expiresAt": chosen.get("expires_at"),
    }
    options = convert(msgspec.to_builtins(base or {}) | without_nones(fields), RunOptions)
    options.check()
    return options
