"""Setting, pausing and removing schedules. Every change joins an open transaction."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta

import msgspec

from taskflow.application.admission import Admission
from taskflow.application.dispatcher import Dispatcher
from taskflow.application.events import Events
from taskflow.application.paging import page_of, text_cursor
from taskflow.application.ports.definitions import JobStore, Transactions
from taskflow.application.ports.schedules import Entry, Ledger, ScheduleState, ScheduleStore
from taskflow.domain.documents import Page, check_instant
from taskflow.domain.events import JobUpdated
from taskflow.domain.jobs import Job, check_is_not_system, found, no_schedule
from taskflow.domain.schedules import (
    Preview,
    PreviewRequest,
    Schedule,
    ScheduleDefinition,
    ScheduleStatus,
)
from taskflow.domain.ticks import Timeline
from taskflow.domain.users import Actor, Role

# Schedulers look every second, so only a tick that is this near needs them woken.
_SOON = timedelta(seconds=2)


class Schedules:
    """`job` is an ID or a name."""

    def __init__(
        self,
        store: ScheduleStore,
        ledger: Ledger,
        jobs: JobStore,
        database: Transactions,
        admission: Admission,
        dispatcher: Dispatcher,
        events: Events,
    ) -> None:
        self._store = store
        self._ledger = ledger
        self._jobs = jobs
        self._database = database
        self._admission = admission
        self._dispatcher = dispatcher
        self._events = events

    async def get(self, job: str) -> Schedule:
        owner = await self._job(job)
        if schedule := (await self.of_jobs([owner.id])).get(owner.id):
            return schedule
        raise no_schedule(owner)

    async def of_jobs(self, job_ids: Collection[str]) -> dict[str, Schedule]:
        schedules = await self._store.of_jobs([int(job_id) for job_id in job_ids])
        return {schedule.job_id: schedule for schedule in schedules}

    async def page(
        self, status: ScheduleStatus | None, cursor: str | None, limit: int
    ) -> Page[Schedule]:
        rows = await self._store.page(status, text_cursor(cursor), limit + 1)
        return page_of(rows, limit, lambda schedule: schedule.job.encode().hex())

    async def shown_in(self, jobs: Sequence[Job]) -> list[Job]:
        """The jobs, each with its schedule and its last run."""
        schedules = await self.of_jobs([job.id for job in jobs])
        runs = await self._store.last_runs([int(job.id) for job in jobs])
        return [
            msgspec.structs.replace(j, schedule=schedules.get(j.id), last_run=runs.get(int(j.id)))
            for j in jobs
        ]

    async def preview(self, request: PreviewRequest) -> Preview:
        check_instant(request.after, "from")
        request.check()
        after = request.after or await self._store.now()
        return Preview(request.in_words(), Timeline(request, after).upcoming(after, request.count))

    async def put(self, actor: Actor, job: str, definition: ScheduleDefinition) -> Schedule:
        """A pause stays. So do the cursor and the count of runs, unless the timing changes."""
        actor.require(Role.OPERATOR, "schedule jobs")
        definition.check()
        definition = definition.in_utc()
        owner = await self._job(job)
        current = (await self.of_jobs([owner.id])).get(owner.id)
        if current and current.definition == definition:
            return current
        async with self._jobs.changing():
            owner = await self._job(job)
            check_is_not_system(owner)
            old = await self._store.lock(int(owner.id))
            now = await self._store.now()
            state = old or ScheduleState(int(owner.id), Timeline(definition, now))
            if state.timeline.definition.timing != definition.timing:
                state = await self._stopped(state, now)
                state = state._replace(timeline=Timeline(definition, now), run_count=0)
            await self._save(owner, state, now, Timeline(definition, state.timeline.set_at))
            await self._regate(owner)
            return await self.get(owner.id)

    async def create_many(
        self, actor: Actor, new: Sequence[tuple[Job, ScheduleDefinition, bool]]
    ) -> list[Schedule]:
        """Each with whether it is paused. In the transaction that created the jobs."""
        actor.require(Role.OPERATOR, "schedule jobs")
        now, states = await self._store.now(), []
        for job, definition, paused in new:
            definition.check()
            timeline = Timeline(definition.in_utc(), now)
            cursor = None if paused or job.status == "paused" else timeline.first(now, None, 0)
            states.append(ScheduleState(int(job.id), timeline, paused, cursor))
        await self._store.add_many(states)
        for job, definition, _ in new:
            if definition.one_at_a_time:
                await self._regate(job)
        self._database.after_commit(self._dispatcher.wake_relay)
        return list((await self.of_jobs([job.id for job, _, _ in new])).values())

    async def remove(self, actor: Actor, job: str) -> None:
        """Its runs go on, and its ledger stays."""
        actor.require(Role.OPERATOR, "remove schedules")
        async with self._jobs.changing():
            owner = await self._job(job)
            if not await self.end(owner):
                raise no_schedule(owner)
            await self._regate(owner)
            self._events.announce_on_commit(JobUpdated(owner.id, owner.name))

    async def set_paused(self, actor: Actor, job: str, paused: bool) -> Schedule:
        actor.require(Role.OPERATOR, "pause and resume schedules")
        async with self._database.transaction():
            owner = await self._job(job)
            state = await self._store.lock(int(owner.id))
            if state is None:
                raise no_schedule(owner)
            if state.paused != paused:
                # Read again: the job may have been paused while the lock was awaited.
                owner, now = await self._job(owner.id), await self._store.now()
                await self._save(owner, state._replace(paused=paused), now, state.timeline)
            return await self.get(owner.id)

    async def follow_status(self, job: Job) -> None:
        """In the transaction that paused or resumed the job."""
        if state := await self._store.lock(int(job.id)):
            await self._save(job, state, await self._store.now(), state.timeline)

    async def end(self, job: Job) -> bool:
        """Inside `changing()`. False if the job had no schedule."""
        if state := await self._store.lock(int(job.id)):
            await self._stopped(state, await self._store.now())
            await self._store.remove(state.job_id)
        return state is not None

    async def _save(
        self, job: Job, state: ScheduleState, now: datetime, timeline: Timeline
    ) -> None:
        cursor = state.next_tick_at
        is_paused = state.paused or job.status == "paused"
        if is_paused or not (cursor and timeline.goes_on(cursor, state.run_count)):
            state = await self._stopped(state, now)
            cursor = None if is_paused else timeline.first(now, state.last_tick_at, state.run_count)
        await self._store.put(state._replace(timeline=timeline, next_tick_at=cursor))
        self._events.announce_on_commit(JobUpdated(job.id, job.name))
        if cursor and cursor - now < _SOON:
            self._database.after_commit(self._dispatcher.wake_relay)

    async def _stopped(self, state: ScheduleState, now: datetime) -> ScheduleState:
        """Without its cursor. Ticks that no scheduler has come to yet go down as missed."""
        if state.next_tick_at and state.next_tick_at <= now:
            overdue = state.timeline.overdue(state.next_tick_at, now)
            await self._ledger.record([Entry(state.job_id, "missed", *overdue, None)])
            state = state._replace(last_tick_at=overdue.last)
        return state._replace(next_tick_at=None)

    async def _regate(self, before: Job) -> None:
        job = await self._job(before.id)
        if job.gates != before.gates:
            await self._admission.regate(job)

    async def _job(self, reference: str) -> Job:
        return found(await self._jobs.find(reference), reference)
