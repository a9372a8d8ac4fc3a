"""The first signal asks a process to drain; Ctrl-C after that tells it to hurry."""

import asyncio
import signal
from collections.abc import Coroutine
from typing import Any, TypeVar

T = TypeVar("T")


class Shutdown:
    def __init__(self) -> None:
        self.asked = asyncio.Event()
        self.hurried = asyncio.Event()

    def listen(self) -> None:
        loop = asyncio.get_running_loop()
        loop.add_signal_handler(signal.SIGTERM, self.asked.set)
        loop.add_signal_handler(signal.SIGINT, self._on_interrupt)
        loop.add_signal_handler(signal.SIGQUIT, self.hurry)
        # A closed terminal should not leave servers behind, unless `nohup` says so.
        if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:
            loop.add_signal_handler(signal.SIGHUP, self.asked.set)

    def hurry(self) -> None:
        self.asked.set()
        self.hurried.set()

    async def within(self, timeout: float, work: Coroutine[Any, Any, None]) -> None:
        """Let the work go on until it ends, the time is up, or there is a hurry."""
        await _until(self.hurried, work, timeout)

    async def unless_asked(self, work: Coroutine[Any, Any, T]) -> T | None:
        return await _until(self.asked, work, None)

    def _on_interrupt(self) -> None:
        if self.asked.is_set():
            self.hurried.set()
        self.asked.set()


async def _until(
    event: asyncio.Event, work: Coroutine[Any, Any, T], timeout: float | None
) -> T | None:
    working, waiting = asyncio.create_task(work), asyncio.create_task(event.wait())
    try:
        await asyncio.wait([working, waiting], timeout=timeout, return_when=asyncio.FIRST_COMPLETED)
    finally:
        working.cancel()
        waiting.cancel()
        await asyncio.wait([working, waiting])
    return None if working.cancelled() else working.result()
