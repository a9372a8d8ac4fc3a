"""Workers, their leases and their executors."""

from collections.abc import Sequence
from datetime import datetime, timedelta

import msgspec
from sqlalchemy import (
    case,
    delete,
    exists,
    func,
    insert,
    literal,
    literal_column,
    select,
    true,
    update,
)

from taskflow.application.ports.execution import Ticket
from taskflow.application.ports.workers import KEPT_LINES, NewWorkerLine, ServerClock
from taskflow.domain.runs import RunStatus
from taskflow.domain.workers import (
    LIVE,
    Worker,
    WorkerLine,
    WorkerProfile,
    WorkerRun,
    WorkerSample,
    WorkerStatus,
)
from taskflow.infrastructure.postgres.database import Database, columns
from taskflow.infrastructure.postgres.expressions import as_text
from taskflow.infrastructure.postgres.tables.definitions import jobs
from taskflow.infrastructure.postgres.tables.fleet import (
    executors,
    worker_logs,
    worker_samples,
    workers,
)
from taskflow.infrastructure.postgres.tables.runs import runs

_LISTED_FOR = timedelta(days=1)
_LOG_KEPT_FOR = timedelta(days=7)
_SAMPLES_KEPT_FOR = timedelta(days=1)
# Attempts name their worker by its row.
_KEPT_FOR = timedelta(days=400)

_LIVE = workers.c.status.in_(LIVE)
_TICKET = executors.c["id", "worker_id", "epoch"]

# Shown as lost as soon as its lease is out, even if nobody has recovered it yet.
_LEASE_END = workers.c.heartbeat_at + workers.c.lease_ms * literal(timedelta(milliseconds=1))
_LAST_SAMPLE = (
    select(*worker_samples.c["cpu_percent", "memory_bytes"])
    .where(worker_samples.c.worker_id == workers.c.id)
    .order_by(worker_samples.c.at.desc())
    .limit(1)
    .lateral()
)
_WORKERS = (
    select(
        as_text(workers.c.id),
        case((_LIVE & (func.now() > _LEASE_END), "lost"), else_=workers.c.status).label("status"),
        *(column for column in workers.c if column.name not in ("id", "status")),
        _LAST_SAMPLE,
    )
    .select_from(workers.outerjoin(_LAST_SAMPLE, true()))
    .order_by(workers.c.id.desc())
)
_LINES = select(as_text(worker_logs.c.id), *worker_logs.c["at", "level", "message"])

_CLOCK = """
WITH live AS (
    SELECT id, heartbeat_at + lease_ms * interval '1 ms' AS lease_end FROM taskflow.workers
    WHERE status IN ('online', 'draining')
)
SELECT now(), pg_postmaster_start_time(), NOT (
    EXISTS (SELECT FROM live WHERE lease_end < now()) OR EXISTS (
        SELECT FROM taskflow.executors WHERE retired OR worker_id <> ALL(ARRAY(SELECT id FROM live))
    )
)
"""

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

_APPEND_LOG = """
WITH trimmed AS (DELETE FROM taskflow.worker_logs WHERE worker_id = $1 AND id <= $2)
INSERT INTO taskflow.worker_logs (worker_id, id, at, level, message)
SELECT $1, id, to_timestamp(at), level, message
FROM unnest($3::bigint[], $4::float8[], $5::text[], $6::text[]) AS line(id, at, level, message)
ON CONFLICT DO NOTHING
"""

_ADD_SAMPLE = """
WITH trimmed AS (
    DELETE FROM taskflow.worker_samples WHERE worker_id = $1 AND at < now() - $2::interval
)
INSERT INTO taskflow.worker_samples (worker_id, at, cpu_percent, memory_bytes)
VALUES ($1, now(), $3, $4)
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
        recent = _WORKERS.where(_LIVE | (workers.c.heartbeat_at > func.now() - _LISTED_FOR))
        if before is not None:
            recent = recent.where(workers.c.id < before)
        return await self._database.structs(recent.limit(limit), Worker)

    async def live(self) -> list[Worker]:
        return await self._database.structs(_WORKERS.where(_LIVE, func.now() <= _LEASE_END), Worker)

    async def find(self, id_or_name: int | str) -> Worker | None:
        column = workers.c.id if isinstance(id_or_name, int) else workers.c.name
        found = await self._database.structs(_WORKERS.where(column == id_or_name).limit(1), Worker)
        return found[0] if found else None

    async def append_log(self, worker_id: int, lines: Sequence[NewWorkerLine]) -> None:
        too_old = lines[-1].number - KEPT_LINES
        await self._database.hot(_APPEND_LOG, worker_id, too_old, *columns(lines))

    async def last_lines(self, worker_id: int, limit: int) -> list[WorkerLine]:
        last = _LINES.where(worker_logs.c.worker_id == worker_id).order_by(worker_logs.c.id.desc())
        return (await self._database.structs(last.limit(limit), WorkerLine))[::-1]

    async def lines_after(self, worker_id: int, number: int, limit: int) -> list[WorkerLine]:
        later = _LINES.where(worker_logs.c.worker_id == worker_id, worker_logs.c.id > number)
        in_order = later.order_by(worker_logs.c.id)
        return await self._database.structs(in_order.limit(limit), WorkerLine)

    async def add_sample(self, worker_id: int, cpu_percent: float, memory_bytes: int) -> None:
        await self._database.hot(
            _ADD_SAMPLE, worker_id, _SAMPLES_KEPT_FOR, cpu_percent, memory_bytes
        )

    async def samples(self, worker_id: int | None, seconds: int, step: int) -> list[WorkerSample]:
        sample = worker_samples.c
        chosen = _LIVE if worker_id is None else workers.c.id == worker_id
        # Steps start at the same instants for every worker, so that their points line up.
        steps = func.floor(func.date_part("epoch", sample.at) / step)
        start = func.to_timestamp(steps * step).label("at")
        return await self._database.structs(
            select(
                as_text(sample.worker_id),
                start,
                func.avg(sample.cpu_percent).label("cpu_percent"),
                func.max(sample.memory_bytes).label("memory_bytes"),
            )
            .where(
                sample.worker_id.in_(select(workers.c.id).where(chosen)),
                sample.at > func.now() - timedelta(seconds=seconds),
            )
            .group_by(sample.worker_id, literal_column("2"))
            .order_by(literal_column("2"), sample.worker_id),
            WorkerSample,
        )

    async def current_runs(self, worker_id: int) -> list[WorkerRun]:
        job = select(jobs.c.name).where(jobs.c.id == runs.c.job_id).scalar_subquery()
        return await self._database.structs(
            select(as_text(runs.c.id), job.label("job"), *runs.c["queue", "attempt", "started_at"])
            .where(runs.c.worker_id == worker_id, runs.c.status == RunStatus.RUNNING)
            .order_by(runs.c.started_at, runs.c.id),
            WorkerRun,
        )

    async def clock(self) -> ServerClock:
        return ServerClock(*(await self._database.hot(_CLOCK))[0])

    async def expire_leases(self, since: datetime, until: datetime) -> list[str]:
        return [row[0] for row in await self._database.hot(_EXPIRE, since, until)]

    async def prune(self) -> None:
        for table, kept_for in ((worker_logs, _LOG_KEPT_FOR), (worker_samples, _SAMPLES_KEPT_FOR)):
            gone = select(workers.c.id).where(workers.c.heartbeat_at < func.now() - kept_for)
            await self._database.execute(delete(table).where(table.c.worker_id.in_(gone)))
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
