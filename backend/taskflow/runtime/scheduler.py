"""Sleeps until the next tick. Every server and worker runs one; row locks share out the work."""

import asyncio

from taskflow.application.dispatcher import DUE_TOPIC
from taskflow.application.ports.schedules import ScheduleStore
from taskflow.application.ports.transport import Transport
from taskflow.application.ticking import STEP, Ticking
from taskflow.runtime.loops import Loop

_INTERVAL = 1.0
# While another transaction holds the due schedules, and between wake-ups in a stream of signals.
_SHORT_REST = 0.025


class Scheduler:
    def __init__(self, store: ScheduleStore, ticking: Ticking, transport: Transport) -> None:
        self._store = store
        self._ticking = ticking
        self._transport = transport
        self._is_in_burst = False
        self._loop = Loop("scheduler", self.fire, _INTERVAL, shortest_rest=_SHORT_REST)

    def loops(self) -> list[Loop]:
        return [self._loop, Loop("scheduler signals", self._follow_signals, 0)]

    async def fire(self) -> float:
        due_in = await self._store.seconds_until_due()
        if due_in is None or due_in > 0:
            return min(due_in or _INTERVAL, _INTERVAL)
        # In a burst, two at once: one works in Python while the other waits for Postgres.
        steps = [self._ticking.fire_due() for _ in range(2 if self._is_in_burst else 1)]
        moved = await asyncio.gather(*steps)
        self._is_in_burst = STEP in moved
        return 0 if any(moved) else _SHORT_REST

    async def _follow_signals(self) -> None:
        async with self._transport.listen(DUE_TOPIC) as signals:
            async for _ in signals:
                self._loop.wake()
