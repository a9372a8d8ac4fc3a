"""The one shape of every background service: a loop around a single pass."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterable
from contextlib import asynccontextmanager, suppress
from typing import Any, TypeVar

from taskflow.domain.errors import TaskFlowError

T = TypeVar("T")

log = logging.getLogger(__name__)

_RETRY = 0.5


class Loop:
    """Repeats a pass for ever. The pass may return how long to rest, in place of the interval."""

    def __init__(
        self, name: str, one_pass: Callable[[], Awaitable[float | None]], interval: float
    ) -> None:
        self.name = name
        self.last_progress = time.monotonic()
        self._pass = one_pass
        self._interval = interval
        self._woken = asyncio.Event()
        self._failure: str | None = None

    def wake(self) -> None:
        self._woken.set()

    async def run(self) -> None:
        task = asyncio.current_task()
        # Some libraries swallow a cancellation, so it is looked for as well.
        while task and not task.cancelling():
            self._woken.clear()
            rest = await self._try_once()
            if rest > 0:
                await wait_for_event(self._woken, rest)

    async def _try_once(self) -> float:
        try:
            rest = await self._pass()
        except Exception as error:
            expected = isinstance(error, TaskFlowError)
            if type(error).__name__ != self._failure:
                details = {"loop": self.name, "cause": str(error)}
                log.warning("a loop failed and keeps trying", extra=details, exc_info=not expected)
            self._failure = type(error).__name__
            return _RETRY
        if self._failure:
            log.info("a loop works again", extra={"loop": self.name})
            self._failure = None
        self.last_progress = time.monotonic()
        return self._interval if rest is None else rest


@asynccontextmanager
async def running(loops: Iterable[Loop]) -> AsyncIterator[None]:
    tasks = {asyncio.create_task(loop.run(), name=loop.name) for loop in loops}
    try:
        yield
    finally:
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
