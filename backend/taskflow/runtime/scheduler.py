"""Sleeps until the next tick. Every server and worker runs one; row locks share out the work."""

import asyncio

from taskflow.application.dispatcher import DUE_TOPIC
from taskflow.application.ports.schedules import ScheduleStore
from taskflow.application.ports.transport import Transport
from taskflow.application.ticking import Ticking
from taskflow.runtime.loops import Loop

_INTERVAL = 1.0
# While another transaction holds the due schedules, and between wake-ups in a stream of signals.
_SHORT_REST = 0.025


class Scheduler:
    def __init__(self, store: ScheduleStore, ticking: Ticking, transport: Transport) -> None:
        self._store = store
        self._ticking = ticking
        self._transport = transport
        self._loop = Loop("scheduler", self.fire, _INTERVAL)

    def loops(self) -> list[Loop]:
        return [self._loop, Loop("scheduler signals", self._follow_signals, 0)]

    async def fire(self) -> float:
        due_in = await self._store.seconds_until_due()
        if due_in is None or due_in > 0:
            rest = min(due_in or _INTERVAL, _INTERVAL)
            await asyncio.sleep(min(rest, _SHORT_REST))
            return rest - _SHORT_REST
        if not await self._ticking.fire_due():
            await asyncio.sleep(_SHORT_REST)
        return 0

    async def _follow_signals(self) -> None:
        async with self._transport.listen(DUE_TOPIC) as signals:
            async for _ in signals:
                self._loop.wake()
