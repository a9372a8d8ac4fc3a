"""Defining, pausing and emptying queues."""

from typing import Any

import msgspec

from taskflow.application.admission import Admission
from taskflow.application.audit import Audit
from taskflow.application.events import Events
from taskflow.application.paging import name_cursor, page_by_name
from taskflow.application.ports.definitions import JobStore, QueueStore
from taskflow.application.ports.runs import Counters, QueueLoad
from taskflow.application.runs import Runs
from taskflow.domain.audit import pausing
from taskflow.domain.documents import Page
from taskflow.domain.errors import Conflict, InvalidInput, NotFound
from taskflow.domain.events import QueueRemoved, QueueUpdated
from taskflow.domain.jobs import DEFAULT_QUEUE, SYSTEM_QUEUE, JobFilter
from taskflow.domain.payloads import with_patch
from taskflow.domain.privilege import check_queue_change
from taskflow.domain.queues import Queue, QueueDefinition, QueueStats
from taskflow.domain.runs import UNFINISHED, UNSTARTED, RunFilter, RunStatus
from taskflow.domain.users import Actor, Role


class Queues:
    def __init__(
        self,
        store: QueueStore,
        jobs: JobStore,
        counters: Counters,
        runs: Runs,
        admission: Admission,
        events: Events,
        audit: Audit,
    ) -> None:
        self._events = events
        self._store = store
        self._jobs = jobs
        self._counters = counters
        self._runs = runs
        self._admission = admission
        self._audit = audit

    async def get(self, name: str) -> Queue:
        queue = await self._store.find(name)
        if queue is None:
            raise NotFound(f"there is no queue {name[:100]!r}")
        return queue

    async def show(self, actor: Actor, name: str) -> QueueStats:
        actor.require(Role.VIEWER, "read queues")
        return (await self._with_stats([await self.get(name)]))[0]

    async def page(self, actor: Actor, cursor: str | None, limit: int) -> Page[QueueStats]:
        actor.require(Role.VIEWER, "list queues")
        rows = await self._with_stats(await self._store.page(name_cursor(cursor), limit + 1))
        return page_by_name(rows, limit, lambda queue: queue.name)

    async def create(self, actor: Actor, definition: QueueDefinition) -> QueueStats:
        """A queue that has only been named so far can still be created."""
        check_queue_change(actor)
        async with self._jobs.changing():
            queue = await self._store.find(definition.name)
            if queue and queue.definition != QueueDefinition(name=queue.name):
                raise Conflict(f"the queue {queue.name} already exists: update it instead")
            await self.redefine(actor, queue, definition)
        return await self.show(actor, definition.name)

    async def update(self, actor: Actor, name: str, patch: dict[str, Any]) -> QueueStats:
        check_queue_change(actor)
        async with self._jobs.changing():
            queue = await self.get(name)
            definition = with_patch(queue.definition, patch)
            if definition.name != name:
                raise InvalidInput("name", "cannot be changed")
            await self.redefine(actor, queue, definition)
        return await self.show(actor, name)

    async def redefine(
        self, actor: Actor, queue: Queue | None, definition: QueueDefinition
    ) -> None:
        """In the transaction in which `queue` was read."""
        check_queue_change(actor, definition, *filter(None, [queue]))
        definition.check()
        action, before = ("queue.update", queue.definition) if queue else ("queue.create", None)
        await self._audit.record(actor, action, definition.name, before, definition)
        await self._admission.regate(await self._store.put(definition))
        self._events.announce_on_commit(QueueUpdated(definition.name))

    async def set_paused(self, actor: Actor, name: str, paused: bool) -> QueueStats:
        actor.require(Role.OPERATOR, "pause and resume queues")
        async with self._jobs.changing():
            was_paused = (await self.get(name)).status == "paused"
            await self._audit.record_many(actor, [pausing("queue", name, was_paused, paused)])
            queue = await self._store.set_paused(name, paused, actor.name)
            await self._admission.regate(queue)
            self._events.announce_on_commit(QueueUpdated(name))
        return await self.show(actor, name)

    async def clear(self, actor: Actor, name: str) -> int:
        actor.require(Role.OPERATOR, "clear queues")
        where = RunFilter(queue=(await self.get(name)).name, statuses=UNSTARTED)
        return await self._runs.cancel_matching(actor, where)

    async def remove(self, actor: Actor, name: str) -> None:
        check_queue_change(actor)
        async with self._jobs.changing():
            queue = await self.get(name)
            check_queue_change(actor, queue)
            if name in (DEFAULT_QUEUE, SYSTEM_QUEUE):
                raise Conflict(f"the queue {name} is built in")
            if jobs := await self._jobs.page(JobFilter(queue=name), "", 0, 1):
                raise Conflict(f"the job {jobs[0].name!r} uses this queue: move or remove it first")
            if await self._runs.any_match(RunFilter(queue=name, statuses=UNFINISHED)):
                raise Conflict("the queue has unfinished runs: wait for them, or clear it first")
            await self._store.remove(name)
            await self._audit.record(actor, "queue.remove", name, queue.definition, None)
            self._events.announce_on_commit(QueueRemoved(name))
            await self._admission.regate(queue, removed=True)

    async def _with_stats(self, queues: list[Queue]) -> list[QueueStats]:
        loads = await self._counters.of_queues()
        idle = QueueLoad(dict.fromkeys(RunStatus, 0), None)
        return [
            QueueStats(**msgspec.structs.asdict(queue), **loads.get(queue.name, idle)._asdict())
            for queue in queues
        ]
