"""Waiting out an outage."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

from taskflow.domain.errors import Unavailable

T = TypeVar("T")

_LONGEST_PAUSE = 0.5


async def patiently(action: Callable[[], Awaitable[T]]) -> T:
    """Repeat something that is safe to repeat until the server answers."""
    pause = 0.02
    while True:
        try:
            return await action()
        except Unavailable:
            await asyncio.sleep(pause)
            pause = min(pause * 2, _LONGEST_PAUSE)
