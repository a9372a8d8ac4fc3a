"""Defining, pausing and removing jobs."""

from typing import Any

from taskflow.application.dispatcher import Dispatcher
from taskflow.application.paging import page_of, text_cursor
from taskflow.application.ports.backlog import Backlog
from taskflow.application.ports.definitions import JobStore
from taskflow.application.runs import Runs
from taskflow.domain.documents import Page, check_instant, is_id
from taskflow.domain.errors import Conflict, InvalidInput, NotFound
from taskflow.domain.jobs import Job, JobDefinition, JobFilter, JobStatus, check_definition, patched
from taskflow.domain.runs import UNFINISHED, RunFilter, Selection
from taskflow.domain.users import Actor, Role


class Jobs:
    def __init__(
        self, store: JobStore, runs: Runs, backlog: Backlog, dispatcher: Dispatcher
    ) -> None:
        self._store = store
        self._runs = runs
        self._backlog = backlog
        self._dispatcher = dispatcher

    async def get(self, reference: str) -> Job:
        job = await self._store.find(reference)
        if job is None:
            raise NotFound(f"there is no job {reference[:200]!r}")
        return job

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
        )

    async def page(
        self, where: JobFilter, cursor: str | None, offset: int, limit: int
    ) -> Page[Job]:
        rows = await self._store.page(where, text_cursor(cursor), offset, limit + 1)
        return page_of(rows, limit, lambda job: job.name.encode().hex())

    async def create(self, actor: Actor, definition: JobDefinition) -> Job:
        actor.require(Role.OPERATOR, "define jobs")
        check_definition(definition)
        async with self._store.changing():
            await self._check_name_is_free(definition.name)
            return await self._store.add(definition)

    async def update(self, actor: Actor, reference: str, patch: dict[str, Any]) -> Job:
        actor.require(Role.OPERATOR, "change jobs")
        async with self._store.changing():
            job = await self.get(reference)
            definition = patched(job.definition, patch)
            check_definition(definition)
            if definition.name != job.name:
                await self._check_name_is_free(definition.name)
            if definition.handler != job.handler:
                await self._check_is_idle(job)
            return await self._store.replace(job.id, definition)

    async def pause(self, actor: Actor, reference: str) -> Job:
        job = await self._set_status(actor, reference, "paused")
        await self._backlog.park(int(job.id))
        return job

    async def resume(self, actor: Actor, reference: str) -> Job:
        job = await self._set_status(actor, reference, "active")
        self._dispatcher.wake_relay()
        return job

    async def remove(self, actor: Actor, reference: str) -> None:
        """Its unfinished runs are cancelled; its history stays."""
        actor.require(Role.OPERATOR, "remove jobs")
        async with self._store.changing():
            job = await self.get(reference)
            await self._store.remove(job.id)
        await self._runs.cancel_matching(actor, RunFilter(job_id=int(job.id)))

    async def _set_status(self, actor: Actor, reference: str, status: JobStatus) -> Job:
        actor.require(Role.OPERATOR, "pause and resume jobs")
        async with self._store.changing():
            return await self._store.set_status((await self.get(reference)).id, status)

    async def _check_name_is_free(self, name: str) -> None:
        if await self._store.find(name):
            raise Conflict(f"a job named {name!r} already exists")

    async def _check_is_idle(self, job: Job) -> None:
        # Its runs are already on their way to workers that have the old handler.
        unfinished = RunFilter(job_id=int(job.id), statuses=UNFINISHED)
        if (await self._runs.page(unfinished, None, 1)).items:
            raise Conflict("the handler cannot change while the job has unfinished runs")
