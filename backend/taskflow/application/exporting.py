"""The server's definitions, as a file."""

import asyncio
from typing import Any, NamedTuple

from msgspec.structs import asdict

from taskflow.application.ports.definitions import JobStore, QueueStore
from taskflow.application.ports.files import Notation
from taskflow.application.schedules import Schedules
from taskflow.domain.documents import MAX_PAGE
from taskflow.domain.files.manifest import (
    JobEntry,
    Manifest,
    QueueEntry,
    ScheduleEntry,
    written_manifest,
)
from taskflow.domain.files.signing import concealed
from taskflow.domain.files.text import Format
from taskflow.domain.jobs import SYSTEM_QUEUE, Job, JobFilter
from taskflow.domain.queues import Queue
from taskflow.domain.schedules import Schedule
from taskflow.domain.users import Actor, Role


class Stored(NamedTuple):
    """Everything that users have defined. Jobs and queues are by name, schedules by job ID."""

    queues: dict[str, Queue]
    jobs: dict[str, Job]
    schedules: dict[str, Schedule]

    def queue_entry(self, name: str) -> QueueEntry | None:
        queue = self.queues.get(name)
        return QueueEntry(**_entry_fields(queue)) if queue else None

    def job_entry(self, name: str) -> JobEntry | None:
        if (job := self.jobs.get(name)) is None:
            return None
        schedule = self.schedules.get(job.id)
        timing = ScheduleEntry(**_entry_fields(schedule)) if schedule else None
        return JobEntry(**_entry_fields(job), schedule=timing)


class Exporting:
    def __init__(
        self, jobs: JobStore, queues: QueueStore, schedules: Schedules, notation: Notation
    ) -> None:
        self._jobs = jobs
        self._queues = queues
        self._schedules = schedules
        self._notation = notation

    async def export(self, actor: Actor, form: Format) -> bytes:
        # It holds headers and variables, which a viewer is not shown.
        actor.require(Role.OPERATOR, "export definitions")
        return await asyncio.to_thread(self._write, await self.stored(), form)

    async def stored(self) -> Stored:
        stored, after = Stored({}, {}, {}), ""
        while page := await self._jobs.page(JobFilter(), after, 0, MAX_PAGE):
            stored.jobs.update((job.name, job) for job in page)
            stored.schedules.update(await self._schedules.of_jobs([job.id for job in page]))
            after = page[-1].name
        stored.queues.update((queue.name, queue) for queue in await self._queues.page())
        return stored

    def _write(self, stored: Stored, form: Format) -> bytes:
        built_in = QueueEntry(name=SYSTEM_QUEUE)
        queues = filter(None, map(stored.queue_entry, stored.queues))
        jobs = filter(None, map(stored.job_entry, stored.jobs))
        manifest = Manifest(
            queues=[queue for queue in queues if queue != built_in],
            jobs=[concealed(job) for job in jobs],
        )
        return self._notation.write(written_manifest(manifest), form)


def _entry_fields(stored: Queue | Job | Schedule) -> dict[str, Any]:
    # Never `paused: false`, which would undo a later pause when the file is applied.
    return asdict(stored.definition) | {"paused": stored.status == "paused" or None}
