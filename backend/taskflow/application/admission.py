"""Lets waiting runs through their gates. Whoever may have made room asks; a sweep asks for all."""

import asyncio
import contextlib
import time
from collections.abc import Iterable
from functools import partial

from taskflow.application.catalog import Plan
from taskflow.application.coalescer import Coalescer
from taskflow.application.dispatcher import Dispatcher
from taskflow.application.events import Events
from taskflow.application.ports.definitions import Transactions
from taskflow.application.ports.gates import Gates, Moved
from taskflow.domain.errors import Unavailable
from taskflow.domain.jobs import Job
from taskflow.domain.limits import Gate, Stage
from taskflow.domain.queues import Queue
from taskflow.domain.settlement import Claim

_GATES_A_PASS = 1000
SWEEP_INTERVAL = 1.0
_IDLE_SWEEP_INTERVAL = 2.0


class Admission:
    def __init__(
        self, gates: Gates, database: Transactions, dispatcher: Dispatcher, events: Events
    ) -> None:
        self._events = events
        self._gates = gates
        self._database = database
        self._dispatcher = dispatcher
        # A gate's name, and the ID of a run that has just started.
        self._asked: Coalescer[tuple[str, int | None], None] = Coalescer(
            self._admit_asked, batch_size=_GATES_A_PASS, capacity=100_000
        )
        self._pending: set[str] = set()
        self._swept_to = ""

    def nudge(self, names: Iterable[str]) -> None:
        """Never waits and never fails: what it misses, the sweep finds."""
        for name in names:
            if name not in self._pending and not self._asked.full:
                self._pending.add(name)
                self._asked.post((name, None))

    def follow(self, moved: Moved) -> None:
        self._events.changed(moved.changes)
        for lane, ids in moved.queued.items():
            self._dispatcher.publish(lane, ids)
        self.nudge(moved.gates)

    def started(self, claim: Claim, plan: Plan) -> None:
        """A rate's window opens when the handler really starts, as outsiders see it."""
        for name in plan.gate_names(claim.queue, claim.slot or "", only_rated=True):
            self._asked.post((name, claim.run_id))

    async def regate(self, *owners: Job | Queue, removed: bool = False) -> None:
        """Call it in the transaction that changed the jobs or the queues."""
        wanted: dict[int | str, list[Gate]] = {
            int(owner.id) if isinstance(owner, Job) else owner.name: [] if removed else owner.gates
            for owner in owners
        }
        if wanted and (changed := await self._gates.replace(wanted)):
            gated = [owner for owner in changed if wanted[owner]]
            self._database.after_commit(partial(self._reconsider, changed, gated))

    async def gate_new(self, jobs: Iterable[Job]) -> None:
        """Call it in the transaction that created them. They have no runs to reconsider."""
        if gates := [gate for job in jobs for gate in job.gates]:
            await self._gates.add(gates)

    async def free_tokens(self) -> None:
        self.nudge(await self._gates.free_tokens())

    async def sweep(self) -> float:
        started = time.monotonic()
        names = await self._gates.occupied(self._swept_to, None, _GATES_A_PASS)
        self._swept_to = names[-1] if len(names) == _GATES_A_PASS else ""
        if not self._swept_to:
            names += await self._gates.owing()
        if not names:
            return _IDLE_SWEEP_INTERVAL
        await self._admit(set(names), set())
        # With very many gates it must not crowd out the work.
        rest = min(10 * (time.monotonic() - started), 5)
        return rest if self._swept_to else max(rest, SWEEP_INTERVAL)

    async def flush(self) -> None:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._asked.flush(), 3)

    async def _reconsider(self, owners: list[int | str], gated: list[int | str]) -> None:
        if gated:
            await self._gates.park(gated)
        names = [(Stage.QUEUE if isinstance(o, str) else Stage.JOB).gate_of(o) for o in owners]
        if keys := [Stage.KEY.gate_of(owner) for owner in owners if isinstance(owner, int)]:
            names += await self._gates.occupied(min(keys), f"{max(keys)}!", 10 * _GATES_A_PASS)
        await self._admit(set(names), set())
        # Runs that went back to their first gate have freed slots elsewhere.
        self.nudge(await self._gates.occupied("", None, _GATES_A_PASS))

    async def _admit_asked(self, asked: list[tuple[str, int | None]]) -> None:
        names = {name for name, _ in asked}
        self._pending -= names
        with contextlib.suppress(Unavailable):
            await self._admit(names, {run_id for _, run_id in asked if run_id})

    async def _admit(self, names: set[str], started: set[int]) -> None:
        passes = []
        async with self._gates.locked():
            for stage in Stage:
                prefix = stage.gate_of("")
                if here := [name for name in names if name.startswith(prefix)]:
                    admitted = await self._gates.admit(stage, here, started)
                    names |= admitted.moved.gates
                    passes.append((here, admitted))
        for here, (moved, has_more, spent_tokens) in passes:
            self.follow(moved._replace(gates=set(here) if has_more else set()))
            if spent_tokens:
                self._dispatcher.wake_relay()
