"""Waiting for runs to finish."""

import asyncio
import contextlib
import contextvars
from collections import defaultdict
from itertools import chain

from taskflow.application.ports.runs import RunReader
from taskflow.domain.documents import parse_id
from taskflow.domain.errors import Unavailable
from taskflow.domain.runs import FINISHED, RunResult, no_run

_FIRST_PAUSE = 0.002
_LONGEST_PAUSE = 0.25


class Results:
    """One query serves every waiter. It asks Postgres, so it needs nothing of Redis."""

    def __init__(self, reader: RunReader) -> None:
        self._reader = reader
        self._waiters: defaultdict[int, set[asyncio.Future[RunResult]]] = defaultdict(set)
        self._poller: asyncio.Task[None] | None = None
        self._joined = asyncio.Event()

    async def current(self, run_id: str) -> RunResult:
        found = await self._reader.results([parse_id(run_id, "run")])
        if not found:
            raise no_run(run_id)
        return found[0]

    async def wait(self, run_id: str, timeout: float | None) -> RunResult:
        """The run's result, or its current status once the time is up."""
        key = parse_id(run_id, "run")
        finished: asyncio.Future[RunResult] = asyncio.get_running_loop().create_future()
        self._waiters[key].add(finished)
        self._joined.set()
        if self._poller is None or self._poller.done():
            self._poller = asyncio.create_task(self._poll(), context=contextvars.Context())
        try:
            async with asyncio.timeout(timeout):
                return await finished
        except TimeoutError:
            return await self.current(run_id)
        finally:
            self._waiters[key].discard(finished)
            if not self._waiters[key]:
                del self._waiters[key]

    async def close(self) -> None:
        self._fail_waiters(Unavailable("the connection was closed during the wait"))
        if self._poller:
            self._poller.cancel()
            await asyncio.wait([self._poller])

    def _fail_waiters(self, error: Exception) -> None:
        for waiter in chain.from_iterable(self._waiters.values()):
            if not waiter.done():
                waiter.set_exception(error)

    async def _poll(self) -> None:
        pause = _FIRST_PAUSE
        while self._waiters:
            self._joined.clear()
            try:
                await self._look(list(self._waiters))
            except Unavailable:
                pass  # The runs outlast an outage, and so does the wait.
            except Exception as error:
                self._fail_waiters(error)
            # The more runs are awaited, the more a look costs.
            await asyncio.sleep(_FIRST_PAUSE + len(self._waiters) / 20_000)
            with contextlib.suppress(TimeoutError):
                # Not `wait_for`, which on Python 3.11 can swallow a cancellation.
                async with asyncio.timeout(pause):
                    await self._joined.wait()
            pause = _FIRST_PAUSE if self._joined.is_set() else min(pause * 1.5, _LONGEST_PAUSE)

    async def _look(self, ids: list[int]) -> None:
        found = {int(result.id): result for result in await self._reader.results(ids)}
        for run_id in ids:
            result = found.get(run_id)
            for waiter in self._waiters.get(run_id, ()):
                if waiter.done():
                    continue
                if result is None:
                    waiter.set_exception(no_run(run_id))
                elif result.status in FINISHED:
                    waiter.set_result(result)
