"""What a handler raises to choose the time of its run's next attempt."""

from taskflow.domain.documents import DelayMs, convert, within
from taskflow.domain.durations import Duration, format_ms, to_ms


class Snooze(BaseException):
    """Run again after this long, without spending an attempt.

    It is no error, so `except Exception` neither swallows nor reports it.
    """

    def __init__(self, delay: Duration) -> None:
        super().__init__(delay)
        self.delay_ms = _checked_ms(delay)


class RetryAfter(Exception):
    """Fail this attempt, and make the next, if one is left, after exactly this long."""

    def __init__(self, delay: Duration, reason: str = "") -> None:
        super().__init__(delay, reason)
        self.delay_ms = _checked_ms(delay)
        self.reason = reason

    def __str__(self) -> str:
        return self.reason or f"try again in {format_ms(self.delay_ms)}"


def _checked_ms(delay: Duration) -> int:
    with within("delay"):
        delay_ms: int = convert(to_ms(delay), DelayMs)
    return delay_ms
