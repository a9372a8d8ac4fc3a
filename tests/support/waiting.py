"""Tests wait on conditions. The limits are generous, since they only bound a failure."""

import asyncio
import inspect
import time

PATIENCE = 40


def until(condition, timeout=PATIENCE):
    """Return the condition's first true value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still {value!r} after {timeout} s"
        time.sleep(0.02)
    return value


async def eventually(condition, timeout=PATIENCE):
    """Like `until`, on a running loop. The condition may return an awaitable."""
    deadline = time.monotonic() + timeout
    while True:
        value = condition()
        if value := await value if inspect.isawaitable(value) else value:
            return value
        assert time.monotonic() < deadline, f"still {value!r} after {timeout} s"
        await asyncio.sleep(0.02)
