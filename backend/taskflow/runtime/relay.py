"""Publishes every run that was not published by its producer, and repairs what Redis lost."""

import logging
import time
from collections import defaultdict

from taskflow.application.admission import SWEEP_INTERVAL, Admission
from taskflow.application.dispatcher import DUE_TOPIC, Dispatcher
from taskflow.application.ports.backlog import Backlog
from taskflow.application.ports.transport import Transport
from taskflow.domain.routes import Lane, Position
from taskflow.runtime.loops import Loop

log = logging.getLogger(__name__)

_STEP = 5000
_INTERVAL = 1.0
# However often it is woken, runs that fall due close together are released together.
_SHORTEST_REST = 0.01
# A run that is younger may be between its commit and its producer's publish.
PUBLISH_GRACE = 1.0


class Relay:
    def __init__(
        self,
        backlog: Backlog,
        transport: Transport,
        dispatcher: Dispatcher,
        admission: Admission,
    ) -> None:
        self._backlog = backlog
        self._transport = transport
        self._dispatcher = dispatcher
        self._admission = admission
        self._release_loop = Loop("relay", self.release, _INTERVAL, shortest_rest=_SHORTEST_REST)

    def loops(self) -> list[Loop]:
        return [
            self._release_loop,
            Loop("relay signals", self._follow_signals, 0),
            Loop("admission", self._admission.sweep, SWEEP_INTERVAL),
            Loop("repair", self.repair, _INTERVAL),
        ]

    async def release(self) -> float:
        due_in = await self._backlog.seconds_until_due()
        if due_in is None or due_in > 0:
            return min(max(due_in or _INTERVAL, _SHORTEST_REST), _INTERVAL)
        self._admission.follow(await self._backlog.release_due(_STEP))
        await self._admission.free_tokens()
        return _SHORTEST_REST

    async def repair(self) -> float:
        """A queued run that sorts before the first message of its route is in no message."""
        started = time.monotonic()
        routes = [head.route for head in await self._backlog.heads() if head.waited > PUBLISH_GRACE]
        if routes and await self._transport.take_turn("repair", _INTERVAL * 0.9):
            # Redis is read before Postgres, or runs claimed in between would look lost.
            published = dict(zip(routes, await self._transport.heads(routes), strict=True))
            for route, first, waited in await self._backlog.heads():
                if route in published and waited > PUBLISH_GRACE:
                    await self._republish(route, first, published[route])
        # Behind an old snapshot a look wades through dead rows, and must not crowd out the work.
        return min(max(_INTERVAL, 20 * (time.monotonic() - started)), 10)

    async def _republish(self, route: str, start: Position, end: Position | None) -> None:
        count = 0
        while end is None or start.precedes(end):
            queued = await self._backlog.queued(route, start, _STEP)
            missing = defaultdict(list)
            for position in queued:
                if end is None or position.precedes(end):
                    missing[Lane(route, position.priority)].append(position.run_id)
                    count += 1
            if missing:
                await self._transport.publish(missing)
            if len(queued) < _STEP:
                break
            start = Position(queued[-1].priority, queued[-1].run_id + 1)
        if count:
            log.info("published runs that Redis lacked", extra={"route": route, "count": count})

    async def _follow_signals(self) -> None:
        async with self._transport.listen(DUE_TOPIC) as signals:
            async for _ in signals:
                self._release_loop.wake()
