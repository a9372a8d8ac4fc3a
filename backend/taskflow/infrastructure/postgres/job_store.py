"""Job definitions."""

from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import asynccontextmanager
from typing import Any

import msgspec
from sqlalchemy import (
    Boolean,
    Executable,
    Text,
    any_,
    column,
    func,
    insert,
    literal,
    literal_column,
    select,
    update,
    values,
)
from sqlalchemy.dialects.postgresql import ARRAY

from taskflow.application.ports.definitions import Declared
from taskflow.domain.documents import is_id
from taskflow.domain.jobs import (
    SYSTEM_PREFIX,
    Declaration,
    Job,
    JobDefinition,
    JobFilter,
)
from taskflow.domain.policies import Defaults
from taskflow.infrastructure.postgres.database import AnyRow, Database
from taskflow.infrastructure.postgres.expressions import among, pause_of
from taskflow.infrastructure.postgres.tables.definitions import installation, jobs
from taskflow.infrastructure.postgres.tables.limits import gates

# As text, since Core does not correlate a subquery in an insert's RETURNING.
_ONE_AT_A_TIME = literal_column(
    "EXISTS (SELECT FROM taskflow.schedules WHERE job_id = jobs.id AND one_at_a_time)", Boolean
)
_STORED = jobs.c["id", "paused", "paused_by", "paused_at", "definition", "created_at", "updated_at"]
_COLUMNS = (*_STORED, _ONE_AT_A_TIME)
_PRESENT = jobs.c.removed_at.is_(None)


def _job(row: AnyRow) -> Job:
    job_id, paused, paused_by, paused_at, definition, created_at, updated_at, one_at_a_time = row
    state = {
        "id": str(job_id),
        "status": "paused" if paused else "active",
        "pausedBy": paused_by,
        "pausedAt": paused_at,
        "createdAt": created_at,
        "updatedAt": updated_at,
        "oneAtATime": one_at_a_time,
    }
    return msgspec.convert(definition | state, Job)


def _values(definition: JobDefinition) -> dict[str, Any]:
    return {"name": definition.name, "queue": definition.queue, "definition": definition}


class PostgresJobStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    @asynccontextmanager
    async def changing(self) -> AsyncIterator[None]:
        async with self._database.transaction():
            raised = installation.c.revision + 1
            await self._database.execute(update(installation).values(revision=raised))
            yield

    async def revision(self) -> int:
        return int(await self._database.scalar(select(installation.c.revision)))

    async def find(self, reference: str) -> Job | None:
        if not reference.isprintable():
            return None
        match = jobs.c.id == int(reference) if is_id(reference) else jobs.c.name == reference
        found = await self._fetch(select(*_COLUMNS).where(match, _PRESENT))
        return found[0] if found else None

    async def by_ids(self, ids: Collection[int]) -> list[Job]:
        return await self._fetch(select(*_COLUMNS).where(among(jobs.c.id, ids)))

    async def page(self, where: JobFilter, after: str, offset: int, limit: int) -> list[Job]:
        matches = select(*_COLUMNS).where(
            _PRESENT, jobs.c.name > after, ~jobs.c.name.startswith(SYSTEM_PREFIX)
        )
        if where.q:
            name = jobs.c.name.collate("default")
            matches = matches.where(name.icontains(where.q, autoescape=True))
        if where.status:
            matches = matches.where(jobs.c.paused == (where.status == "paused"))
        if where.ids is not None:
            matches = matches.where(among(jobs.c.id, where.ids))
        if where.queue:
            matches = matches.where(jobs.c.queue == where.queue)
        return await self._fetch(matches.order_by(jobs.c.name).offset(offset).limit(limit))

    async def add(self, definition: JobDefinition) -> Job:
        return (await self._fetch(insert(jobs).values(_values(definition)).returning(*_COLUMNS)))[0]

    async def add_many(self, new: Sequence[tuple[JobDefinition, bool]], by: str) -> list[Job]:
        pause = {"paused": True, "paused_by": by, "paused_at": func.now()}
        active = {"paused": False, "paused_by": None, "paused_at": None}
        rows = [_values(job) | (pause if paused else active) for job, paused in new]
        added = await self._fetch(insert(jobs).values(rows).returning(*_COLUMNS))
        by_name = {job.name: job for job in added}
        return [by_name[definition.name] for definition, _ in new]

    async def replace(self, job_id: str, definition: JobDefinition) -> Job:
        return await self._update(job_id, **_values(definition))

    async def replace_many(
        self, edits: Sequence[tuple[Job, JobDefinition, bool]], by: str
    ) -> list[Job]:
        names = ("id", "name", "queue", "definition", "paused")
        new = values(*(column(name, jobs.c[name].type) for name in names), name="new").data(
            [(int(job.id), to.name, to.queue, to, paused) for job, to, paused in edits]
        )
        changed = {name: new.c[name] for name in names[1:]} | pause_of(jobs, new.c.paused, by)
        change = update(jobs).where(jobs.c.id == new.c.id).values(updated_at=func.now(), **changed)
        return await self._fetch(change.returning(*_COLUMNS))

    async def set_paused(self, job_id: str, paused: bool, by: str) -> Job:
        return await self._update(job_id, **pause_of(jobs, literal(paused), by))

    async def remove(self, job_id: str) -> None:
        await self._update(job_id, removed_at=func.now())

    async def removed_but_gated(self) -> list[Job]:
        gated = jobs.c.id.in_(select(gates.c.job_id))
        return await self._fetch(select(*_COLUMNS).where(gated, ~_PRESENT))

    async def declared(self, names: Collection[str]) -> dict[str, Declared]:
        rows = await self._database.execute(
            select(jobs.c.name, jobs.c.declaration, jobs.c.declaration_digests).where(
                jobs.c.name == any_(literal(list(names), ARRAY(Text))),
                jobs.c.declaration_digests.is_not(None),
                _PRESENT,
            )
        )
        return {
            name: Declared(msgspec.convert(declaration, Declaration), digests)
            for name, declaration, digests in rows
        }

    async def set_declared(self, job_id: str, declared: Declared) -> None:
        await self._update(job_id, declaration=declared[0], declaration_digests=declared.digests)

    async def defaults(self) -> Defaults:
        return msgspec.convert(
            await self._database.scalar(select(installation.c.defaults)), Defaults
        )

    async def set_defaults(self, defaults: Defaults) -> None:
        await self._database.execute(update(installation).values(defaults=defaults))

    async def _update(self, job_id: str, **values: Any) -> Job:
        change = (
            update(jobs).where(jobs.c.id == int(job_id)).values(updated_at=func.now(), **values)
        )
        return (await self._fetch(change.returning(*_COLUMNS)))[0]

    async def _fetch(self, statement: Executable) -> list[Job]:
        return [_job(row) for row in await self._database.execute(statement)]
