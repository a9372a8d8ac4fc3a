"""Defining, pausing and removing jobs."""

from collections.abc import Sequence
from typing import Any

import msgspec

from taskflow.application.admission import Admission
from taskflow.application.audit import Audit
from taskflow.application.events import Events
from taskflow.application.paging import name_cursor, page_by_name
from taskflow.application.ports.definitions import JobStore, QueueStore
from taskflow.application.runs import Runs
from taskflow.application.schedules import Schedules
from taskflow.domain.audit import pausing
from taskflow.domain.documents import Page, check_instant, is_id
from taskflow.domain.errors import Conflict, InvalidInput
from taskflow.domain.events import JobRemoved, JobUpdated
from taskflow.domain.jobs import (
    Job,
    JobDefinition,
    JobFilter,
    JobStatus,
    check_definition,
    check_is_not_system,
    found,
    patched,
)
from taskflow.domain.privilege import check_job_change, shown_to
from taskflow.domain.runs import UNFINISHED, RunFilter, Selection
from taskflow.domain.users import SYSTEM, Actor, Role


class Jobs:
    def __init__(
        self,
        store: JobStore,
        queues: QueueStore,
        runs: Runs,
        admission: Admission,
        schedules: Schedules,
        events: Events,
        audit: Audit,
    ) -> None:
        self._events = events
        self._store = store
        self._queues = queues
        self._runs = runs
        self._admission = admission
        self._schedules = schedules
        self._audit = audit

    async def show(self, actor: Actor, reference: str) -> Job:
        return await self._shown(actor, await self.reached(actor, reference))

    async def reached(self, actor: Actor, reference: str) -> Job:
        job = await self.get(reference)
        actor.check_reaches(job.id)
        return job

    async def get(self, reference: str) -> Job:
        return found(await self._store.find(reference), reference)

    async def id_of(self, reference: str | None) -> int | None:
        """For a filter. A removed job keeps its history, which its ID still finds."""
        if reference is None:
            return None
        if is_id(reference) and await self._store.by_ids([int(reference)]):
            return int(reference)
        return int((await self.get(reference)).id)

    async def run_filter(self, selection: Selection) -> RunFilter:
        if selection == Selection():
            raise InvalidInput("ids", "name the runs, give a filter, or set all to true")
        check_instant(selection.since, "since")
        check_instant(selection.until, "until")
        ids = selection.ids
        for index, run_id in enumerate(ids or ()):
            if not is_id(run_id):
                raise InvalidInput(f"ids[{index}]", "is not a run's ID")
        return RunFilter(
            None if ids is None else tuple(map(int, ids)),
            await self.id_of(selection.job),
            selection.queue,
            tuple(selection.status),
            selection.since,
            selection.until,
            selection.key,
            selection.group,
        )

    async def page(
        self, actor: Actor, where: JobFilter, cursor: str | None, offset: int, limit: int
    ) -> Page[Job]:
        where = msgspec.structs.replace(where, ids=actor.reach)
        rows = await self._store.page(where, name_cursor(cursor), offset, limit + 1)
        shown = [shown_to(actor, job) for job in await self._schedules.shown_in(rows)]
        return page_by_name(shown, limit, lambda job: job.name)

    async def create(self, actor: Actor, definition: JobDefinition) -> Job:
        check_job_change(actor, definition)
        check_definition(definition)
        async with self._store.changing():
            await self._check_name_is_free(definition.name)
            await self._audit.record(actor, "job.create", definition.name, None, definition)
            return await self.save(None, definition)

    async def create_many(
        self, actor: Actor, new: Sequence[tuple[JobDefinition, bool]]
    ) -> list[Job]:
        """Each with whether it is paused. In the transaction that found their names free."""
        for definition, _ in new:
            check_job_change(actor, definition)
            check_definition(definition)
        await self._queues.ensure({definition.queue for definition, _ in new})
        jobs = await self._store.add_many(new, actor.name)
        await self._admission.gate_new(jobs)
        return jobs

    async def update(self, actor: Actor, reference: str, patch: dict[str, Any]) -> Job:
        check_job_change(actor)
        async with self._store.changing():
            job = await self.get(reference)
            definition = patched(job.definition, patch)
            await self.check_redefinition(actor, job, definition)
            await self._audit.record(actor, "job.update", job.name, job.definition, definition)
            job = await self.save(job, definition)
        return await self._shown(actor, job)

    async def check_redefinition(self, actor: Actor, job: Job, definition: JobDefinition) -> None:
        check_is_not_system(job)
        check_job_change(actor, job, definition)
        check_definition(definition)
        if definition.name != job.name:
            await self._check_name_is_free(definition.name)
        if definition.handler != job.handler:
            await self._check_is_idle(job)

    async def pause(self, actor: Actor, reference: str) -> Job:
        return await self._set_status(actor, reference, "paused")

    async def resume(self, actor: Actor, reference: str) -> Job:
        return await self._set_status(actor, reference, "active")

    async def remove(self, actor: Actor, reference: str) -> None:
        """Its schedule ends and its unfinished runs are cancelled; its history stays."""
        check_job_change(actor)
        async with self._store.changing():
            job = await self.get(reference)
            check_is_not_system(job)
            check_job_change(actor, job)
            await self._schedules.end(job)
            # Paused, so that none of its runs starts while they are being cancelled.
            await self._admission.regate(await self._store.set_paused(job.id, True, actor.name))
            await self._store.remove(job.id)
            await self._audit.record(actor, "job.remove", job.name, job.definition, None)
            self._events.announce_on_commit(JobRemoved(job.id, job.name))
        await self._finish_removal(actor, job)

    async def finish_removals(self) -> None:
        """Of jobs whose server stopped halfway. Their runs would wait behind the pause for ever."""
        for job in await self._store.removed_but_gated():
            await self._finish_removal(SYSTEM, job)

    async def _finish_removal(self, actor: Actor, job: Job) -> None:
        await self._runs.cancel_matching(actor, RunFilter(job_id=int(job.id)))
        async with self._store.changing():
            await self._admission.regate(job, removed=True)

    async def ensure_own(self, definition: JobDefinition) -> None:
        """Create one of TaskFlow's own jobs when it is first needed."""
        async with self._store.changing():
            if await self._store.find(definition.name) is None:
                await self.save(None, definition)

    async def save(self, old: Job | None, definition: JobDefinition) -> Job:
        """Every definition is stored through here, already checked, inside `changing()`."""
        await self._queues.ensure([definition.queue])
        job = await (
            self._store.replace(old.id, definition) if old else self._store.add(definition)
        )
        self._events.announce_on_commit(JobUpdated(job.id, job.name))
        if job.gates != (old.gates if old else []):
            await self._admission.regate(job)
        return job

    async def save_many(
        self, actor: Actor, edits: Sequence[tuple[Job, JobDefinition, bool]]
    ) -> list[Job]:
        """As `save`, for jobs that exist. Each comes with whether it is to be paused."""
        await self._queues.ensure({definition.queue for _, definition, _ in edits})
        old = {job.id: job for job, _, _ in edits}
        jobs = await self._store.replace_many(edits, actor.name)
        await self._schedules.follow_status(*(j for j in jobs if j.status != old[j.id].status))
        await self._admission.regate(*(job for job in jobs if job.gates != old[job.id].gates))
        for job in jobs:
            self._events.announce_on_commit(JobUpdated(job.id, job.name))
        return jobs

    async def _set_status(self, actor: Actor, reference: str, status: JobStatus) -> Job:
        actor.require_on_own_jobs(Role.OPERATOR, "pause and resume jobs")
        async with self._store.changing():
            job = await self.reached(actor, reference)
            check_is_not_system(job)
            await self._audit.record_many(
                actor, [pausing("job", job.name, job.status == "paused", status == "paused")]
            )
            job = await self._store.set_paused(job.id, status == "paused", actor.name)
            await self._schedules.follow_status(job)
            self._events.announce_on_commit(JobUpdated(job.id, job.name))
            await self._admission.regate(job)
        return await self._shown(actor, job)

    async def _shown(self, actor: Actor, job: Job) -> Job:
        return shown_to(actor, (await self._schedules.shown_in([job]))[0])

    async def _check_name_is_free(self, name: str) -> None:
        if await self._store.find(name):
            raise Conflict(f"a job named {name!r} already exists")

    async def _check_is_idle(self, job: Job) -> None:
        # Its runs are already on their way to workers that have the old handler.
        unfinished = RunFilter(job_id=int(job.id), statuses=UNFINISHED)
        if await self._runs.any_match(unfinished):
            raise Conflict("the handler cannot change while the job has unfinished runs")
