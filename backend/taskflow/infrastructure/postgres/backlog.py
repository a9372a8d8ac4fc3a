"""The runs that have yet to start."""

from taskflow.application.ports.backlog import Head
from taskflow.application.ports.gates import Moved
from taskflow.domain.routes import Position
from taskflow.infrastructure.postgres.database import Database
from taskflow.infrastructure.postgres.fragments import IN_TIME, MOVED, moved_runs, onwards

_QUEUED = f"due_at IS NULL AND gate IS NULL AND status = 'queued' AND {IN_TIME}"

RELEASE_DUE = f"""
WITH moved AS (
    UPDATE taskflow.runs SET due_at = NULL, ready_at = now(), {onwards()}
    WHERE id = ANY(ARRAY(
        SELECT id FROM taskflow.runs WHERE due_at <= now()
        ORDER BY due_at LIMIT $1 FOR UPDATE SKIP LOCKED
    ))
    RETURNING id, gate, route, priority, job_id, attempt
) {MOVED}
"""

NEXT_DUE = """
SELECT extract(epoch FROM least(
    (SELECT due_at FROM taskflow.runs WHERE due_at IS NOT NULL ORDER BY due_at LIMIT 1),
    (SELECT frees_at FROM taskflow.rate_tokens ORDER BY frees_at LIMIT 1)
) - clock_timestamp())::float8
"""

# Hops through the index, from one route to the next.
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

QUEUED_FROM = f"""
SELECT priority, id FROM taskflow.runs
WHERE {_QUEUED} AND route = $1 AND (-priority, id) >= (-$2::smallint, $3)
ORDER BY -priority, id LIMIT $4
"""


class PostgresBacklog:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def release_due(self, limit: int) -> Moved:
        return moved_runs(await self._database.hot(RELEASE_DUE, limit))

    async def seconds_until_due(self) -> float | None:
        seconds: float | None = (await self._database.hot(NEXT_DUE))[0][0]
        return seconds

    async def heads(self) -> list[Head]:
        rows = await self._database.hot(HEADS)
        return [Head(row[0], Position(row[1], row[2]), row[3]) for row in rows]

    async def queued(self, route: str, start: Position, limit: int) -> list[Position]:
        rows = await self._database.hot(QUEUED_FROM, route, *start, limit)
        return [Position(*row) for row in rows]
