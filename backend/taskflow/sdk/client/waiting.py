"""A wait of any length, as a series of long polls."""

import time
from collections.abc import Iterator

from taskflow.domain.durations import Duration, to_ms

_LONG_POLL_MS = 20_000


def long_polls(timeout: Duration | None) -> Iterator[int]:
    """The `waitMs` of each request. There is at least one, and with no timeout no last."""
    allowed = float("inf") if timeout is None else to_ms(timeout, "timeout")
    started = time.monotonic()
    while (left := allowed - (time.monotonic() - started) * 1000) > _LONG_POLL_MS:
        yield _LONG_POLL_MS
    yield int(max(left, 0))
