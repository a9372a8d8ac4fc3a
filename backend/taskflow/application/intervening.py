"""Ends runs early and reopens finished ones, with all that follows. Callers check the role."""

from collections.abc import Sequence
from functools import partial

from taskflow.application.aftermath import Aftermath
from taskflow.application.catalog import Catalog
from taskflow.application.dispatcher import Dispatcher
from taskflow.application.events import Events
from taskflow.application.merging import Merging
from taskflow.application.ports.definitions import Transactions
from taskflow.application.ports.runs import Exclusive, FinishedRun, RunControl
from taskflow.application.progression import Progression, cancellations
from taskflow.domain.errors import InvalidInput
from taskflow.domain.jobs import is_system
from taskflow.domain.privilege import check_retry_at, may_retry_at
from taskflow.domain.routes import route_of
from taskflow.domain.runs import FINISHED, Run, parse_overrides
from taskflow.domain.users import Actor
from taskflow.domain.workflows import step_of

_STEP = 2000


class Intervening:
    def __init__(
        self,
        control: RunControl,
        database: Transactions,
        catalog: Catalog,
        aftermath: Aftermath,
        merging: Merging,
        dispatcher: Dispatcher,
        events: Events,
        progression: Progression,
    ) -> None:
        self._control = control
        self._database = database
        self._catalog = catalog
        self._aftermath = aftermath
        self._merging = merging
        self._dispatcher = dispatcher
        self._events = events
        self._progression = progression

    async def expire(self) -> float | None:
        """One pass of a loop. No claim takes an expired run, so this only has to tidy up."""
        ids = await self._control.expired(_STEP)
        if ids:
            await self.cancel(ids, spare_running=True, reason="it expired before it could start")
        return 0 if len(ids) == _STEP else None

    async def cancel(
        self, ids: Sequence[int], spare_running: bool = False, reason: str | None = None
    ) -> list[int]:
        """Returns the runs that ended, or were asked to stop."""
        async with self._database.transaction():
            await self._progression.lock_for(ids)
            flagged, ended = await self._control.cancel(ids, spare_running, reason)
            plans = await self._catalog.plans({claim.job_id for claim in ended})
            settled = cancellations(ended, reason)
            await self._aftermath.follow(settled, plans)
            self._database.after_commit(partial(self._events.settled, settled))
            self._database.after_commit(partial(self._aftermath.offer_slots, ended, plans))
        return flagged

    async def reopen(
        self, actor: Actor, ids: Sequence[int], payload: str | None = None
    ) -> list[int]:
        """Returns the runs that were reopened. The steps that they had skipped go with them."""
        found = await self._control.finished(ids)
        plans = await self._catalog.plans({run.job_id for run in found})
        runs = [
            run
            for run in found
            if may_retry_at(
                actor, plans[run.job_id].job, run.queue, parse_overrides(run.overrides).host
            )
        ]
        plain = [run for run in runs if not step_of(run.overrides)]
        async with self._database.transaction():
            reopened = await self._progression.resume(runs, payload, self._move_back)
            return reopened + await self._move_back(plain, payload, False)

    async def obstacle(self, actor: Actor, run: Run) -> str:
        """Why `reopen` passed over it."""
        if run.status not in FINISHED:
            return f"it is {run.status}"
        if not await self._control.finished([int(run.id)]):
            return "its job was removed"
        job = (await self._catalog.plans([int(run.job_id)]))[int(run.job_id)].job
        check_retry_at(actor, job, run.queue, run.overrides.host)
        if run.overrides.workflow:
            return "a step that it needs did not succeed: retry that, or the workflow"
        return "an unfinished run has its unique key"

    async def _move_back(
        self, runs: Sequence[FinishedRun], payload: str | None, held: bool
    ) -> list[int]:
        if not runs:
            return []
        plans = await self._catalog.plans({run.job_id for run in runs})
        routes, keys = {}, {}
        for run in runs:
            job = plans[run.job_id].job
            if payload is not None and is_system(job.name):
                raise InvalidInput("payload", "cannot be changed in a command or a callback")
            own = parse_overrides(run.overrides)
            routes[run.id] = route_of(run.queue, job.handler, own.host or job.host)
            if own.unique_key:
                keys[run.id] = Exclusive(run.job_id, False, own.unique_key)
        for run_id in await self._merging.reclaim(keys) if keys else ():
            del routes[run_id]
        reopened = await self._control.reopen(routes, payload, held)
        self._database.after_commit(partial(self._events.reopened, runs, reopened))
        self._database.after_commit(self._dispatcher.wake_relay)
        return reopened
