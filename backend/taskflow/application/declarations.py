"""Keeps the jobs that code declares in step with that code."""

import asyncio
import hashlib
from collections.abc import Sequence

import msgspec

from taskflow.application.jobs import Jobs
from taskflow.application.ports.definitions import Declared, JobStore
from taskflow.application.ports.workers import ExecutorStore
from taskflow.application.schedules import Schedules
from taskflow.domain.errors import Conflict
from taskflow.domain.jobs import Declaration, Job, redeclared, rescheduled
from taskflow.domain.schedules import ScheduleDefinition
from taskflow.domain.users import SYSTEM

_DIGESTS_KEPT = 50


def digest_of(declaration: Declaration) -> str:
    return hashlib.sha256(msgspec.json.encode(declaration, order="sorted")).hexdigest()[:16]


class Declarations:
    def __init__(
        self, store: JobStore, jobs: Jobs, schedules: Schedules, executors: ExecutorStore
    ) -> None:
        self._store = store
        self._jobs = jobs
        self._schedules = schedules
        self._executors = executors
        self._introducing = asyncio.Lock()

    async def introduce(self, declaration: Declaration) -> None:
        """Create the job if it is missing. A producer may hold a mere stub, so it changes none."""
        # One at a time, or a burst of first enqueues would queue up for the lock in Postgres.
        async with self._introducing:
            if await self._find(declaration) is None:
                async with self._store.changing():
                    if await self._find(declaration) is None:
                        await self._add(declaration)

    async def apply(self, declarations: Sequence[Declaration]) -> list[Declaration]:
        """Apply a worker's declarations, and return those that newer code overrules for now."""
        known = await self._store.declared([declaration.name for declaration in declarations])
        overruled = []
        for declaration in declarations:
            declared = known.get(declaration.name)
            if declared and declared.current == declaration:
                continue
            if declared and await self._is_overruled(declaration, declared):
                overruled.append(declaration)
            else:
                await self._apply(declaration)
        return overruled

    async def _is_overruled(self, declaration: Declaration, declared: Declared) -> bool:
        """An earlier declaration wins again, as a rollback, only once the later code is gone."""
        is_earlier = digest_of(declaration) in declared.digests
        return is_earlier and await self._executors.is_declared(declared.digests[-1])

    async def _apply(self, declaration: Declaration) -> None:
        async with self._store.changing():
            job = await self._find(declaration)
            if job is None:
                await self._add(declaration)
                return
            unstated = Declared(Declaration(name=job.name, handler=job.handler), [])
            before = (await self._store.declared([job.name])).get(job.name, unstated)
            definition = redeclared(job.definition, before.current, declaration)
            await self._schedules.hold(job)
            await self._jobs.save(job, definition)
            await self._reschedule(job, before.current.schedule, declaration.schedule)
            digest = digest_of(declaration)
            digests = [*(d for d in before.digests if d != digest), digest][-_DIGESTS_KEPT:]
            await self._store.set_declared(job.id, Declared(declaration, digests))

    async def _reschedule(
        self, job: Job, before: ScheduleDefinition | None, after: ScheduleDefinition | None
    ) -> None:
        if after == before:
            return
        current = (await self._schedules.of_jobs([job.id])).get(job.id)
        if after:
            definition = rescheduled(current.definition if current else None, before, after)
            await self._schedules.put(SYSTEM, job.id, definition)
        elif current and current.status != "paused":
            # A paused one stays, or rolling this deploy back would undo the pause.
            await self._schedules.remove(SYSTEM, job.id)

    async def _find(self, declaration: Declaration) -> Job | None:
        job = await self._store.find(declaration.name)
        if job and job.handler != declaration.handler:
            raise Conflict(
                f"a job named {job.name!r} already exists with the handler {job.handler!r}: "
                "remove it, or give yours another name with @app.job(name=...)"
            )
        return job

    async def _add(self, declaration: Declaration) -> None:
        job = await self._jobs.save(None, declaration.definition)
        await self._reschedule(job, None, declaration.schedule)
        await self._store.set_declared(job.id, Declared(declaration, [digest_of(declaration)]))
