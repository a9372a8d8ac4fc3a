"""Finds an executor its next runs: from Redis when that works, from Postgres when not."""

import asyncio
from collections.abc import Sequence
from time import monotonic

from taskflow.application.ports.backlog import Backlog
from taskflow.application.ports.execution import ExecutionStore
from taskflow.application.ports.transport import InboxFactory
from taskflow.domain.routes import Abilities
from taskflow.runtime.executor import Executor
from taskflow.runtime.loops import Loop
from taskflow.runtime.ownership import Ownership
from taskflow.runtime.recorder import Recorder
from taskflow.runtime.relay import PUBLISH_GRACE

# A message goes back when no slot frees up in this time, so that slow runs spread over the fleet,
_PATIENCE = 0.004
# and after this long in any case, so that a higher priority or another queue gets its turn.
_LONGEST_HOLD = 0.05
_POLL = 1.0
_POLL_WITHOUT_REDIS = 0.2
_DIRECT_STEP = 1000


class Intake:
    def __init__(
        self,
        abilities: Abilities,
        executor: Executor,
        ownership: Ownership,
        recorder: Recorder,
        store: ExecutionStore,
        backlog: Backlog,
        make_inbox: InboxFactory,
    ) -> None:
        self._abilities = abilities
        self._executor = executor
        self._ownership = ownership
        self._recorder = recorder
        self._store = store
        self._backlog = backlog
        self._inbox = make_inbox(abilities.cover, self._take)
        self._next_direct_look = 0.0
        self._last_direct_route = ""
        self._won_last: set[str] = set()
        self._hinted: Sequence[int] = ()
        self._closed = False
        self._taking = asyncio.Lock()

    def loops(self) -> list[Loop]:
        return [
            Loop("intake", self._serve, 0, watched=True),
            Loop("intake signals", self._inbox.listen, 0),
        ]

    async def close(self) -> None:
        """Claim nothing more. A claim in flight is seen through, since it may commit anyway."""
        self._closed = True
        async with self._taking:
            pass

    async def _serve(self) -> float | None:
        if self._closed:
            return _POLL
        await self._recorder.room()
        if not await self._executor.wait_for_slots(_POLL):
            return None
        async with self._taking:
            await self._follow_hint()
            if await self._inbox.deliver() or await self._take_from_postgres():
                return None
        await self._inbox.wait(_POLL if self._inbox.connected else _POLL_WITHOUT_REDIS)
        return None

    async def _follow_hint(self) -> None:
        """Claiming is safe to repeat, so it need not wait for the message's round trips.

        Every idle worker hears a hint. Only the one that got the route's last runs acts on it.
        """
        self._hinted = ()
        if (hint := self._inbox.take_hint()) and hint[0] in self._won_last and not self._closed:
            route, ids = hint[0], hint[1][: self._executor.free]
            if await self._claim(route, ids):
                self._hinted = ids
                await asyncio.sleep(0)  # The handlers go first.

    async def _claim(self, route: str, ids: Sequence[int]) -> bool:
        got_all = await self._ownership.claim(route, ids) == len(ids)
        (self._won_last.add if got_all else self._won_last.discard)(route)
        return got_all

    async def _take(self, route: str, ids: Sequence[int]) -> Sequence[int]:
        """Claim runs as slots free up, and return the rest."""
        until = monotonic() + _LONGEST_HOLD
        if self._hinted:
            ids = [run_id for run_id in ids if run_id not in self._hinted]
            self._hinted = ()
        while ids and not self._closed and await self._executor.wait_for_slots(_PATIENCE):
            wanted = ids[: self._executor.free]
            if await self._claim(route, wanted):
                ids = ids[len(wanted) :]
            else:
                # Where one ID is stale, many are: drop them all in one step.
                ids = await self._store.sift(route, ids)
                if ids and ids[0] in wanted:
                    await self._ownership.check_ticket()
            if monotonic() > until:
                break
        return ids

    async def _take_from_postgres(self) -> bool:
        """Redis may be down, or up but full. Either way, runs that it does not bring are here."""
        connected = self._inbox.connected
        if connected and monotonic() < self._next_direct_look:
            return False
        heads = [
            head
            for head in await self._backlog.heads()
            if self._abilities.cover(head.route) and (head.waited > PUBLISH_GRACE or not connected)
        ]
        if not heads:
            self._next_direct_look = monotonic() + _POLL * 0.9
            return False
        last = self._last_direct_route
        route, start, _ = min(heads, key=lambda h: (-h.position.priority, h.route <= last, h.route))
        self._last_direct_route = route
        queued = await self._backlog.queued(route, start, _DIRECT_STEP)
        await self._take(route, [p.run_id for p in queued if p.priority == start.priority])
        return True
