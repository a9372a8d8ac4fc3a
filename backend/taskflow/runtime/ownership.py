"""Keeps what an executor believes it owns in step with what Postgres says."""

from collections.abc import Awaitable, Callable, Sequence
from time import monotonic

from taskflow.application.aftermath import CALLBACK_JOB_ID
from taskflow.application.catalog import Catalog
from taskflow.application.events import Events
from taskflow.application.patience import patiently
from taskflow.application.ports.execution import Claimed, ExecutionStore, Ticket
from taskflow.application.ports.workers import ExecutorStore
from taskflow.domain.attempts import Ending, Outcome, ended
from taskflow.domain.errors import Unavailable
from taskflow.runtime.executor import Executor
from taskflow.runtime.recorder import Recorder

WATCH_INTERVAL = 0.25


class Ownership:
    def __init__(
        self,
        executor: Executor,
        store: ExecutionStore,
        executors: ExecutorStore,
        catalog: Catalog,
        recorder: Recorder,
        enlist: Callable[[], Awaitable[Ticket | None]],
        events: Events,
    ) -> None:
        self._events = events
        self._executor = executor
        self._store = store
        self._executors = executors
        self._catalog = catalog
        self._recorder = recorder
        self._enlist = enlist
        self._ticket: Ticket | None = None
        self.executor_id = 0

    async def enlist(self) -> Ticket:
        if self._ticket is None:
            self._ticket = await self._enlist()
            if self._ticket is None:
                raise Unavailable("this worker counts as lost until its next heartbeat")
            self.executor_id = self._ticket.executor_id
        return self._ticket

    async def warm_up(self) -> None:
        """So that the first runs start as soon as all later ones."""
        await self._store.warm_up()
        await self._catalog.plans([CALLBACK_JOB_ID])

    async def claim(self, route: str, ids: Sequence[int]) -> int:
        """Claim and start what can be had of these runs, and count them."""
        ticket = self._ticket or await self.enlist()
        try:
            claims, revision = await self._store.claim(ticket, route, ids)
        except Unavailable:
            claims, revision = await patiently(lambda: self._find_out(ticket, ids))
        if claims:
            self._events.started(claims)
            job_ids = {claim.job_id for claim in claims}
            plans = await patiently(lambda: self._catalog.plans(job_ids, revision))
            self._executor.start(claims, plans)
        return len(claims)

    async def check_ticket(self) -> None:
        """For when claims fail on runs that are there to be had."""
        if self._ticket and not await self._executors.is_live(self._ticket):
            # A fence that arrived late only dates the ticket. Its runs are still this executor's.
            self._ticket = await self._executors.fence(self._ticket.executor_id)

    async def watch(self) -> None:
        """Stop runs that were cancelled, or given to another worker."""
        now = monotonic()
        watched = [a for a in self._executor.attempts if a.started < now - WATCH_INTERVAL]
        if not watched:
            return
        holdings = await self._store.holdings(self.executor_id, [a.claim.run_id for a in watched])
        cancelled = {(h.claim.run_id, h.claim.attempt): h.cancel_requested for h in holdings}
        for attempt in self._executor.attempts.intersection(watched):
            is_cancelled = cancelled.get((attempt.claim.run_id, attempt.claim.attempt))
            if is_cancelled is None:
                attempt.stop(ended(Outcome.LOST, "it was given to another worker"), monotonic())
            elif is_cancelled:
                attempt.stop(Ending(Outcome.CANCELLED), monotonic())

    async def _find_out(self, ticket: Ticket, ids: Sequence[int]) -> Claimed:
        """A claim with no answer may have committed, or may be about to."""
        self._ticket = await self._executors.fence(ticket.executor_id)
        if self._ticket is None:
            return Claimed([], 0)  # Retired meanwhile, so whatever it got is being recovered.
        started = {(a.claim.run_id, a.claim.attempt) for a in self._executor.attempts}
        await self._recorder.caught_up()
        held = [holding.claim for holding in await self._store.holdings(ticket.executor_id, ids)]
        return Claimed([c for c in held if (c.run_id, c.attempt) not in started], 0)
