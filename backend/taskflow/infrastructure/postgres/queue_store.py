"""Queues."""

from collections.abc import Collection

import msgspec
from sqlalchemy import Executable, delete, literal, select, update
from sqlalchemy.dialects.postgresql import insert

from taskflow.domain.queues import Queue, QueueDefinition
from taskflow.infrastructure.postgres.database import AnyRow, Database
from taskflow.infrastructure.postgres.expressions import pause_of
from taskflow.infrastructure.postgres.tables.definitions import queues


def _queue(row: AnyRow) -> Queue:
    status = "paused" if row.paused else "active"
    state = {"name": row.name, "status": status, "createdAt": row.created_at}
    pause = {"pausedBy": row.paused_by, "pausedAt": row.paused_at}
    return msgspec.convert(row.definition | state | pause, Queue)


class PostgresQueueStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def find(self, name: str) -> Queue | None:
        found = name.isprintable() and await self._fetch(
            select(queues).where(queues.c.name == name)
        )
        return found[0] if found else None

    async def page(self, after: str = "", limit: int | None = None) -> list[Queue]:
        later = select(queues).where(queues.c.name > after)
        return await self._fetch(later.order_by(queues.c.name).limit(limit))

    async def ensure(self, names: Collection[str]) -> None:
        rows = [{"name": name} for name in names]
        await self._database.execute(insert(queues).values(rows).on_conflict_do_nothing())

    async def put(self, definition: QueueDefinition) -> Queue:
        values = {"definition": definition}
        row = insert(queues).values(name=definition.name, **values)
        upsert = row.on_conflict_do_update(index_elements=["name"], set_=values)
        return (await self._fetch(upsert.returning(queues)))[0]

    async def set_paused(self, name: str, paused: bool, by: str) -> Queue:
        pause = pause_of(queues, literal(paused), by)
        change = update(queues).where(queues.c.name == name).values(pause)
        return (await self._fetch(change.returning(queues)))[0]

    async def remove(self, name: str) -> None:
        await self._database.execute(delete(queues).where(queues.c.name == name))

    async def _fetch(self, statement: Executable) -> list[Queue]:
        return [_queue(row) for row in await self._database.execute(statement)]
