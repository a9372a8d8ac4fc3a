"""Workers, their leases and their executors."""

from collections.abc import Sequence
from datetime import datetime, timedelta

import msgspec
from sqlalchemy import case, delete, exists, func, insert, literal, select, update

from taskflow.application.ports.execution import Ticket
from taskflow.application.ports.workers import ServerClock
from taskflow.domain.workers import Worker, WorkerProfile, WorkerStatus
from taskflow.infrastructure.postgres.database import Database
from taskflow.infrastructure.postgres.expressions import as_text
from taskflow.infrastructure.postgres.tables.fleet import executors, workers

_LISTED_FOR = timedelta(days=1)
# Attempts name their worker by its row.
_KEPT_FOR = timedelta(days=400)

_LIVE = workers.c.status.in_(["online", "draining"])
_TICKET = executors.c["id", "worker_id", "epoch"]

# An executor that enlists while its worker is being marked is not seen yet. The next pass gets it.
_EXPIRE = """
WITH lost AS (
    UPDATE taskflow.workers SET status = 'lost', running = 0
    WHERE status IN ('online', 'draining')
        AND greatest(heartbeat_at, $1) + lease_ms * interval '1 ms' < $2
    RETURNING id, name
), retired AS (
    UPDATE taskflow.executors SET retired = true
    WHERE NOT retired AND worker_id <> ALL(ARRAY(
        SELECT id FROM taskflow.workers WHERE status IN ('online', 'draining')
        EXCEPT SELECT id FROM lost
    ))
)
SELECT name FROM lost
"""

_HEARTBEAT = """
UPDATE taskflow.workers SET heartbeat_at = now(), status = $2, handlers = $3, running = $4
WHERE id = $1
"""


class PostgresWorkerStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def register(self, profile: WorkerProfile) -> int:
        row = insert(workers).values(msgspec.structs.asdict(profile))
        return int(await self._database.scalar(row.returning(workers.c.id)))

    async def heartbeat(
        self, worker_id: int, status: WorkerStatus, handlers: Sequence[str], running: int
    ) -> None:
        await self._database.hot(_HEARTBEAT, worker_id, status, handlers, running)

    async def page(self, before: int | None, limit: int) -> list[Worker]:
        # Shown as lost as soon as its lease is out, even if nobody has recovered it yet.
        lease = workers.c.lease_ms * literal(timedelta(milliseconds=1))
        expired = _LIVE & (workers.c.heartbeat_at + lease < func.now())
        status = case((expired, "lost"), else_=workers.c.status).label("status")
        rest = (column for column in workers.c if column.name not in ("id", "status"))
        recent = (
            select(as_text(workers.c.id), status, *rest)
            .where(_LIVE | (workers.c.heartbeat_at > func.now() - _LISTED_FOR))
            .order_by(workers.c.id.desc())
        )
        if before is not None:
            recent = recent.where(workers.c.id < before)
        return await self._database.structs(recent.limit(limit), Worker)

    async def clock(self) -> ServerClock:
        rows = await self._database.hot("SELECT now(), pg_postmaster_start_time()")
        return ServerClock(*rows[0])

    async def expire_leases(self, since: datetime, until: datetime) -> list[str]:
        return [row[0] for row in await self._database.hot(_EXPIRE, since, until)]

    async def prune(self) -> None:
        old = workers.c.heartbeat_at < func.now() - _KEPT_FOR
        await self._database.execute(delete(workers).where(old, ~_LIVE))


class PostgresExecutorStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def enlist(self, worker_id: int, pid: int, declarations: Sequence[str]) -> Ticket | None:
        # One statement: a client cut off inside a transaction could keep the worker's row locked,
        # and with it every lease from expiring.
        declared = literal(declarations, executors.c.declarations.type)
        live = select(workers.c.id, literal(pid), declared).where(workers.c.id == worker_id, _LIVE)
        enlisted = await self._database.execute(
            insert(executors)
            .from_select(["worker_id", "pid", "declarations"], live.with_for_update(read=True))
            .returning(*_TICKET)
        )
        return Ticket(*row) if (row := enlisted.first()) else None

    async def is_live(self, ticket: Ticket) -> bool:
        this = executors.c.id == ticket.executor_id, executors.c.epoch == ticket.epoch
        return bool(
            await self._database.scalar(select(exists().where(*this, ~executors.c.retired)))
        )

    async def fence(self, executor_id: int) -> Ticket | None:
        fenced = await self._database.execute(
            update(executors)
            .where(executors.c.id == executor_id, ~executors.c.retired)
            .values(epoch=executors.c.epoch + 1)
            .returning(*_TICKET)
        )
        return Ticket(*row) if (row := fenced.first()) else None

    async def withdraw_declarations(self, executor_id: int) -> None:
        this = executors.c.id == executor_id
        await self._database.execute(update(executors).where(this).values(declarations=[]))

    async def is_declared(self, digest: str) -> bool:
        declares = executors.c.declarations.contains([digest])
        return bool(
            await self._database.scalar(select(exists().where(declares, ~executors.c.retired)))
        )

    async def of_process(self, worker_id: int, pid: int) -> list[int]:
        this = executors.c.worker_id == worker_id, executors.c.pid == pid
        return await self._database.scalars(select(executors.c.id).where(*this))

    async def retired(self) -> list[int]:
        rows = await self._database.hot("SELECT id FROM taskflow.executors WHERE retired")
        return [row[0] for row in rows]

    async def forget(self, executor_id: int) -> None:
        await self._database.execute(delete(executors).where(executors.c.id == executor_id))
