"""The one shape of every background service: a loop around a single pass."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterable
from contextlib import asynccontextmanager, suppress
from typing import Any, TypeVar

from taskflow.domain.errors import RedisUnavailable, TaskFlowError

T = TypeVar("T")

log = logging.getLogger(__name__)

_RETRY = 0.5
# How long a pass may be overdue: several of Postgres's deadlines, so that a hiccup is no stall.
STALL_AFTER = 60.0
_RARELY = 60.0

_running: set["Loop"] = set()


class Loop:
    """Repeats a pass for ever. The pass may return how long to rest, in place of the interval.

    A watched loop decides whether its process is healthy. By default that leaves out those with
    no interval, which block until they hear something, and rare chores, which no run waits for.
    However often it is woken, it rests for `shortest_rest`, unless its pass asks for less.
    """

    def __init__(
        self,
        name: str,
        one_pass: Callable[[], Awaitable[float | None]],
        interval: float,
        *,
        watched: bool = False,
        shortest_rest: float = 0,
    ) -> None:
        self.name = name
        self.last_progress = time.monotonic()
        self._is_watched = watched or 0 < interval < _RARELY
        self._rest = 0.0
        self._pass = one_pass
        self._interval = interval
        self._shortest_rest = shortest_rest
        self._woken = asyncio.Event()
        self._failure: str | None = None

    @property
    def is_stalled(self) -> bool:
        """Whether its pass hangs, or keeps failing."""
        overdue = time.monotonic() - self.last_progress - self._rest
        return self._is_watched and overdue > STALL_AFTER

    def wake(self) -> None:
        self._woken.set()

    async def run(self) -> None:
        task = asyncio.current_task()
        self.last_progress = time.monotonic()
        # Some libraries swallow a cancellation, so it is looked for as well.
        while task and not task.cancelling():
            self._woken.clear()
            rest = await self._try_once()
            if rest > 0:
                await self._sleep(rest)

    async def _sleep(self, rest: float) -> None:
        # A timeout's cancellation and exception would be much of an idle process's work.
        timer = asyncio.get_running_loop().call_later(rest, self.wake)
        try:
            await self._woken.wait()
        finally:
            timer.cancel()
        rested = time.monotonic() - self.last_progress
        if (owed := min(rest, self._shortest_rest) - rested) > 0:
            await asyncio.sleep(owed)

    async def _try_once(self) -> float:
        try:
            rest = await self._pass()
        except Exception as error:
            expected = isinstance(error, TaskFlowError)
            if type(error).__name__ != self._failure:
                details = {"loop": self.name, "cause": str(error)}
                log.warning("a loop failed and keeps trying", extra=details, exc_info=not expected)
            self._failure = type(error).__name__
            if isinstance(error, RedisUnavailable):
                # Runs go on without Redis, and replacing this process would not bring it back.
                self.last_progress = time.monotonic()
            return _RETRY
        if self._failure:
            log.info("a loop works again", extra={"loop": self.name})
            self._failure = None
        self.last_progress = time.monotonic()
        self._rest = self._interval if rest is None else rest
        return self._rest


def stalled_loops() -> list[str]:
    """Of those that run in this process."""
    return sorted(loop.name for loop in _running if loop.is_stalled)


@asynccontextmanager
async def running(loops: Iterable[Loop]) -> AsyncIterator[None]:
    loops = list(loops)
    tasks = {asyncio.create_task(loop.run(), name=loop.name) for loop in loops}
    _running.update(loops)
    try:
        yield
    finally:
        _running.difference_update(loops)
        while tasks:
            for task in tasks:
                task.cancel()
            _, tasks = await asyncio.wait(tasks, timeout=0.1)


def run_past_exits(loop: asyncio.AbstractEventLoop, work: Coroutine[Any, Any, T]) -> T:
    """`sys.exit` in any task stops the loop. It must end only that task, and whoever awaits it."""
    task = loop.create_task(work)
    while not task.done():
        with suppress(SystemExit, KeyboardInterrupt):
            loop.run_until_complete(task)
    return task.result()


async def wait_for_event(event: asyncio.Event, timeout: float) -> bool:
    try:
        async with asyncio.timeout(timeout):
            return await event.wait()
    except TimeoutError:
        return False
