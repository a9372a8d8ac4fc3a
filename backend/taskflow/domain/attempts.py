"""An attempt is one try at a run."""

import signal
import traceback
from datetime import datetime
from enum import StrEnum

import msgspec

from taskflow.domain.documents import View
from taskflow.domain.durations import format_ms
from taskflow.domain.errors import InvalidInput, PermanentError
from taskflow.domain.payloads import clean_text, encode_result
from taskflow.domain.postponing import RetryAfter, Snooze

SIGNAL_NAMES = {member.value: member.name for member in signal.Signals}
_MAX_ERROR = 2_000
_MAX_TRACEBACK = 32_000


class Outcome(StrEnum):
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    TIMED_OUT = "timed_out"
    LOST = "lost"
    INTERRUPTED = "interrupted"
    CANCELLED = "cancelled"
    SNOOZED = "snoozed"


class Report(View, kw_only=True):
    """What there is to tell about an attempt, beyond its outcome."""

    error: str | None = None
    traceback: str | None = None
    exit_code: int | None = None
    signal: str | None = None
    http_status: int | None = None
    response: str | None = None
    """The start of an HTTP answer's body."""


class Attempt(Report, kw_only=True):
    number: int
    outcome: Outcome | None
    worker_id: str
    worker: str | None
    started_at: datetime
    finished_at: datetime | None
    duration_ms: float | None


class Ending(msgspec.Struct, frozen=True, gc=False):
    """How an attempt ended."""

    outcome: Outcome
    result: str | None = None
    report: Report | None = None
    permanent: bool = False
    retry_after_ms: float | None = None
    """A remote server's wish, which the retry policy bounds."""
    delay_ms: int | None = None
    """The handler's own choice, which replaces the policy's."""


_PLAIN_SUCCESS = Ending(Outcome.SUCCEEDED)


def ended(outcome: Outcome, error: str, *, permanent: bool = False) -> Ending:
    report = Report(error=_shortened(error, _MAX_ERROR))
    return Ending(outcome, report=report, permanent=permanent)


def ending_from(returned: object) -> Ending:
    """What it means that a handler returned this."""
    if returned is None:
        return _PLAIN_SUCCESS
    if isinstance(returned, Ending):
        return returned
    try:
        return Ending(Outcome.SUCCEEDED, encode_result(returned))
    except InvalidInput as error:
        # The work is done, so another attempt would only repeat it.
        return ended(Outcome.FAILED, str(error), permanent=True)


def timed_out(timeout_ms: int) -> Ending:
    return ended(Outcome.TIMED_OUT, f"timed out after {format_ms(timeout_ms)}")


def failure_from(error: BaseException) -> Ending:
    """What it means that a handler raised this."""
    if isinstance(error, Snooze):
        return Ending(Outcome.SNOOZED, delay_ms=error.delay_ms)
    try:
        message = str(error)
    except Exception:
        message = "<its text could not be made>"
    summary = f"{type(error).__name__}: {message}".removesuffix(": ")
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals.get("__name__", "").startswith("taskflow."):
        frames = frames.tb_next
    trace = "".join(traceback.format_exception(type(error), error, frames))
    report = Report(
        error=_shortened(summary, _MAX_ERROR), traceback=_shortened(trace, _MAX_TRACEBACK)
    )
    return Ending(
        Outcome.FAILED,
        report=report,
        permanent=isinstance(error, PermanentError),
        delay_ms=error.delay_ms if isinstance(error, RetryAfter) else None,
    )


def _shortened(text: str, limit: int) -> str:
    if len(text) > limit:
        text = f"{text[: limit // 2]} […] {text[-limit // 2 :]}"
    return clean_text(text)


def describe_exit(code: int) -> str:
    """From a return code, in which a signal is negative."""
    if code >= 0:
        return f"exited with code {code}"
    return f"was killed by {SIGNAL_NAMES.get(-code, f'signal {-code}')}"
