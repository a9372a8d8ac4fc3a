"""Setting, pausing and removing schedules. Every change joins an open transaction."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

import msgspec

from taskflow.application.admission import Admission
from taskflow.application.audit import Audit
from taskflow.application.dispatcher import Dispatcher
from taskflow.application.events import Events
from taskflow.application.paging import name_cursor, page_by_name
from taskflow.application.ports.definitions import JobStore, Transactions
from taskflow.application.ports.schedules import Entry, Ledger, ScheduleState, ScheduleStore
from taskflow.domain.audit import pausing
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


class Edit(NamedTuple):
    """What is unset stays as it is."""

    job: Job
    definition: ScheduleDefinition | None = None
    paused: bool | None = None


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
        audit: Audit,
    ) -> None:
        self._store = store
        self._ledger = ledger
        self._jobs = jobs
        self._database = database
        self._admission = admission
        self._dispatcher = dispatcher
        self._events = events
        self._audit = audit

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
        rows = await self._store.page(status, name_cursor(cursor), limit + 1)
        return page_by_name(rows, limit, lambda schedule: schedule.job)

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
            before = await self._definition_of(owner)
            await self._edit([Edit(owner, definition)])
            action = "schedule.update" if before else "schedule.create"
            await self._audit.record(actor, action, owner.name, before, definition)
            return await self.get(owner.id)

    async def edit_many(self, actor: Actor, edits: Sequence[Edit]) -> list[Schedule]:
        """Inside the `changing()` in which the jobs were read."""
        actor.require(Role.OPERATOR, "schedule jobs")
        for job, definition, _ in edits:
            check_is_not_system(job)
            if definition:
                definition.check()
        await self._edit(edits)
        return list((await self.of_jobs([edit.job.id for edit in edits])).values())

    async def remove(self, actor: Actor, job: str) -> None:
        """Its runs go on, and its ledger stays."""
        actor.require(Role.OPERATOR, "remove schedules")
        async with self._jobs.changing():
            owner = await self._job(job)
            before = await self._definition_of(owner)
            if not await self.remove_many(actor, [owner]):
                raise no_schedule(owner)
            await self._audit.record(actor, "schedule.remove", owner.name, before, None)

    async def remove_many(self, actor: Actor, jobs: Sequence[Job]) -> int:
        """Inside `changing()`. Returns how many had a schedule."""
        actor.require(Role.OPERATOR, "remove schedules")
        removed = await self.end(*jobs)
        await self._regate([int(job.id) for job in jobs if job.one_at_a_time])
        for job in jobs:
            self._events.announce_on_commit(JobUpdated(job.id, job.name))
        return removed

    async def set_paused(self, actor: Actor, job: str, paused: bool) -> Schedule:
        actor.require(Role.OPERATOR, "pause and resume schedules")
        async with self._database.transaction():
            owner = await self._job(job)
            state = (await self._store.lock([int(owner.id)])).get(int(owner.id))
            if state is None:
                raise no_schedule(owner)
            if state.paused != paused:
                # Read again: the job may have been paused while the lock was awaited.
                await self._edit([Edit(await self._job(owner.id), paused=paused)])
                deed = pausing("schedule", owner.name, state.paused, paused)
                await self._audit.record_many(actor, [deed])
            return await self.get(owner.id)

    async def hold(self, *jobs: Job) -> None:
        """Before changing both limits and schedules, since a tick locks its schedule, then runs."""
        await self._store.lock([int(job.id) for job in jobs])

    async def follow_status(self, *jobs: Job) -> None:
        """In the transaction that paused or resumed the jobs."""
        await self._edit([Edit(job) for job in jobs])

    async def end(self, *jobs: Job) -> int:
        """Inside `changing()`. Returns how many had a schedule."""
        states = await self._store.lock([int(job.id) for job in jobs])
        now = await self._store.now()
        missed: list[Entry] = []
        for state in states.values():
            _stopped(state, now, missed)
        await self._ledger.record(missed)
        await self._store.remove(list(states))
        return len(states)

    async def _edit(self, edits: Sequence[Edit]) -> None:
        stored = await self._store.lock([int(edit.job.id) for edit in edits])
        now = await self._store.now()
        missed: list[Entry] = []
        states, regated = [], []
        for edit in edits:
            job = edit.job
            state = stored.get(int(job.id))
            if state is None and edit.definition:
                state = ScheduleState(int(job.id), Timeline(edit.definition.in_utc(), now))
            if state is None:
                continue
            state = _edited(state, edit, now, missed)
            states.append(state)
            if state.timeline.definition.one_at_a_time != job.one_at_a_time:
                regated.append(state.job_id)
            self._events.announce_on_commit(JobUpdated(job.id, job.name))
        await self._ledger.record(missed)
        await self._store.put(states)
        await self._regate(regated)
        if any(state.next_tick_at and state.next_tick_at - now < _SOON for state in states):
            self._database.after_commit(self._dispatcher.wake_relay)

    async def _regate(self, job_ids: Sequence[int]) -> None:
        if job_ids:
            await self._admission.regate(*await self._jobs.by_ids(job_ids))

    async def _definition_of(self, job: Job) -> ScheduleDefinition | None:
        schedule = (await self.of_jobs([job.id])).get(job.id)
        return schedule.definition if schedule else None

    async def _job(self, reference: str) -> Job:
        return found(await self._jobs.find(reference), reference)


def _edited(state: ScheduleState, edit: Edit, now: datetime, missed: list[Entry]) -> ScheduleState:
    definition = edit.definition.in_utc() if edit.definition else state.timeline.definition
    paused = state.paused if edit.paused is None else edit.paused
    is_paused = paused or edit.job.status == "paused"
    is_retimed = definition.timing != state.timeline.definition.timing
    timeline = Timeline(definition, now if is_retimed else state.timeline.set_at)
    run_count = 0 if is_retimed else state.run_count
    cursor = state.next_tick_at
    if is_retimed or is_paused or not (cursor and timeline.goes_on(cursor, run_count)):
        state = _stopped(state, now, missed)
        cursor = None if is_paused else timeline.first(now, state.last_tick_at, run_count)
    return state._replace(
        timeline=timeline, paused=paused, next_tick_at=cursor, run_count=run_count
    )


def _stopped(state: ScheduleState, now: datetime, missed: list[Entry]) -> ScheduleState:
    """Without its cursor. Ticks that no scheduler has come to yet are added to `missed`."""
    if state.next_tick_at and state.next_tick_at <= now:
        overdue = state.timeline.overdue(state.next_tick_at, now)
        missed.append(Entry(state.job_id, "missed", *overdue, None))
        state = state._replace(last_tick_at=overdue.last)
    return state._replace(next_tick_at=None)
