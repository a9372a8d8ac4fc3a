"""The runs that have yet to start, and the dead letters that have yet to be seen."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import timedelta

from sqlalchemy import func, select, update

from taskflow.application.ports.backlog import DeadLetter, Head
from taskflow.domain.routes import Lane, Position
from taskflow.domain.runs import RunStatus
from taskflow.infrastructure.postgres.database import Database
from taskflow.infrastructure.postgres.execution_store import SIFT
from taskflow.infrastructure.postgres.expressions import among
from taskflow.infrastructure.postgres.fragments import closed_gate
from taskflow.infrastructure.postgres.tables import finished_runs, jobs, runs

_QUEUED = "due_at IS NULL AND gate IS NULL AND status = 'queued'"

RELEASE_DUE = f"""
UPDATE taskflow.runs SET
    due_at = NULL,
    ready_at = now(),
    gate = {closed_gate()},
    status = CASE WHEN {closed_gate()} IS NULL THEN 'queued' ELSE 'waiting' END
WHERE id = ANY(ARRAY(
    SELECT id FROM taskflow.runs WHERE due_at <= now()
    ORDER BY due_at LIMIT $1 FOR UPDATE SKIP LOCKED
))
RETURNING id, route, priority, gate IS NULL
"""

NEXT_DUE = """
SELECT extract(epoch FROM due_at - clock_timestamp())::float8 FROM taskflow.runs
WHERE due_at IS NOT NULL ORDER BY due_at LIMIT 1
"""

# These two hop through an index, from one route or gate to the next.
HEADS = f"""
WITH RECURSIVE heads AS (
    (SELECT route, priority, id, ready_at FROM taskflow.runs WHERE {_QUEUED}
        ORDER BY route, -priority, id LIMIT 1)
    UNION ALL
    SELECT next.* FROM heads, LATERAL (
        SELECT route, priority, id, ready_at FROM taskflow.runs
        WHERE {_QUEUED} AND route > heads.route ORDER BY route, -priority, id LIMIT 1
    ) AS next
)
SELECT route, priority, id, extract(epoch FROM now() - ready_at)::float8 FROM heads
"""

OPENED_GATES = f"""
WITH RECURSIVE gates AS (
    (SELECT gate, job_id FROM taskflow.runs WHERE gate IS NOT NULL ORDER BY gate LIMIT 1)
    UNION ALL
    SELECT next.* FROM gates, LATERAL (
        SELECT gate, job_id FROM taskflow.runs WHERE gate > gates.gate ORDER BY gate LIMIT 1
    ) AS next
)
SELECT gate FROM gates WHERE gate IS DISTINCT FROM {closed_gate()}
"""

LET_THROUGH = """
UPDATE taskflow.runs SET gate = NULL, due_at = now()
WHERE id = ANY(ARRAY(
    SELECT id FROM taskflow.runs WHERE gate = $1
    ORDER BY -priority, id LIMIT $2 FOR UPDATE SKIP LOCKED
))
RETURNING id
"""

QUEUED_FROM = f"""
SELECT priority, id FROM taskflow.runs
WHERE {_QUEUED} AND route = $1 AND (-priority, id) >= (-$2::smallint, $3)
ORDER BY -priority, id LIMIT $4
"""

_PARKING_STEP = 5000


class PostgresBacklog:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def release_due(self, limit: int) -> Mapping[Lane, Sequence[int]]:
        released = defaultdict(list)
        for run_id, route, priority, queued in await self._database.hot(RELEASE_DUE, limit):
            if queued:
                released[Lane(route, priority)].append(run_id)
        return released

    async def seconds_until_due(self) -> float | None:
        rows = await self._database.hot(NEXT_DUE)
        return rows[0][0] if rows else None

    async def park(self, job_id: int) -> None:
        queued = select(runs.c.id).where(runs.c.job_id == job_id, runs.c.status == RunStatus.QUEUED)
        ids = await self._database.scalars(queued)
        for start in range(0, len(ids), _PARKING_STEP):
            await self._database.hot(SIFT, "", ids[start : start + _PARKING_STEP])

    async def open_gates(self, limit: int) -> int:
        moved = 0
        for (gate,) in await self._database.hot(OPENED_GATES):
            moved += len(await self._database.hot(LET_THROUGH, gate, limit))
        return moved

    async def heads(self) -> list[Head]:
        rows = await self._database.hot(HEADS)
        return [Head(row[0], Position(row[1], row[2]), row[3]) for row in rows]

    async def queued(self, route: str, start: Position, limit: int) -> list[Position]:
        rows = await self._database.hot(QUEUED_FROM, route, *start, limit)
        return [Position(*row) for row in rows]


class PostgresDeadLetters:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def mark_handled(self, ids: Sequence[int]) -> list[DeadLetter]:
        letters = finished_runs.c
        name = select(jobs.c.name).where(jobs.c.id == letters.job_id).scalar_subquery()
        rows = await self._database.execute(
            update(finished_runs)
            .where(among(letters.id, ids), letters.unhandled)
            .values(unhandled=False)
            .returning(letters.id, name, letters.queue, letters.attempt)
        )
        return [DeadLetter(*row) for row in rows]

    async def unhandled(self, older_than: float, limit: int) -> list[int]:
        letters = finished_runs.c
        overdue = letters.finished_at < func.now() - timedelta(seconds=older_than)
        waiting = select(letters.id).where(letters.unhandled, overdue)
        return await self._database.scalars(waiting.order_by(letters.id).limit(limit))
