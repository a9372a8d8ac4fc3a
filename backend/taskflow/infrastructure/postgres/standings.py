"""Where unfinished runs stand, read through the indexes that admission and the relay use."""

from taskflow.domain.limits import Stage
from taskflow.domain.reasons import MOST_NAMED, Occupancy, Standing
from taskflow.domain.runs import RunStatus
from taskflow.infrastructure.postgres.database import Database
from taskflow.infrastructure.postgres.fragments import STEPS_GATE, next_gate
from taskflow.infrastructure.postgres.gates import HOLDERS
from taskflow.infrastructure.postgres.run_reader import AHEAD

STANDING = f"""
SELECT
    now(), status, job_id, queue, route, priority,
    CASE WHEN gate IS NULL THEN id ELSE coalesce(turn, id) END, gate,
    {next_gate()}, passed,
    gate IS NOT DISTINCT FROM '{STEPS_GATE}', attempt,
    (SELECT outcome FROM taskflow.attempts WHERE run_id = runs.id AND number = runs.attempt),
    cancel_requested, worker_id, due_at, expires_at
FROM taskflow.runs WHERE id = $1
"""

OCCUPANCY = {
    stage: f"""
    SELECT held.*, taken.* FROM (SELECT $1::text COLLATE "C" AS name) AS asked
    JOIN taskflow.gates AS g
        ON g.name = split_part(asked.name, ' ', 1) || ' ' || split_part(asked.name, ' ', 2),
    LATERAL (
        SELECT count(*), coalesce((array_agg(id ORDER BY id))[:{MOST_NAMED}], '{{}}')
        FROM (
            SELECT id FROM taskflow.runs WHERE g.most IS NOT NULL AND {holds} OFFSET 0
        ) AS holders
    ) AS held, LATERAL (
        SELECT count(*), min(frees_at) FROM taskflow.rate_tokens
        WHERE gate = asked.name AND (frees_at IS NULL OR frees_at > now())
    ) AS taken
    """
    for stage, holds in HOLDERS.items()
}

# The like of `AHEAD`, for a run that waits at a gate.
_AT_GATE = "SELECT FROM taskflow.runs WHERE gate = $1"
_IN_TURN = "ORDER BY -priority, coalesce(turn, id) LIMIT $4"
AHEAD_AT_GATE = f"""
SELECT count(*) FROM (
    ({_AT_GATE} AND -priority < $2 {_IN_TURN})
    UNION ALL
    ({_AT_GATE} AND -priority = ANY(ARRAY[$2]) AND coalesce(turn, id) < $3 {_IN_TURN})
    LIMIT $4
) AS ahead
"""


class PostgresStandings:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def of_run(self, run_id: int) -> Standing | None:
        for now, status, *rest in await self._database.hot(STANDING, run_id):
            return Standing(now, RunStatus(status), *rest)
        return None

    async def occupancy(self, stage: Stage, gate: str) -> Occupancy | None:
        rows = await self._database.hot(OCCUPANCY[stage], gate)
        return Occupancy(*rows[0]) if rows else None

    async def ahead(self, run: Standing, limit: int) -> int:
        statement, line = (AHEAD_AT_GATE, run.gate) if run.gate else (AHEAD, run.route)
        rows = await self._database.hot(statement, line, -run.priority, run.turn, limit)
        return int(rows[0][0])
