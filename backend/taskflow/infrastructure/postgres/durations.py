"""How long runs took."""

from taskflow.domain.percentiles import LATEST_RUNS, Percentiles
from taskflow.infrastructure.postgres.database import Database

# The range keeps the planner off the primary key, which it would walk to the end for a job that
# seldom ran. Cancelled runs are dropped after the limit, so a million of them cost nothing.
PERCENTILES = """
SELECT count(ms), percentile_disc('{0.5, 0.9, 0.95, 0.99, 1}'::float8[])
    WITHIN GROUP (ORDER BY ms)
FROM (
    SELECT status, (extract(epoch FROM finished_at - started_at) * 1000)::float8 AS ms
    FROM taskflow.finished_runs
    WHERE job_id BETWEEN $1 AND $1 ORDER BY job_id DESC, id DESC LIMIT $2
) AS latest
WHERE status <> 'cancelled'
"""


class PostgresDurations:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def of_job(self, job_id: int) -> Percentiles:
        [(count, durations)] = await self._database.hot(PERCENTILES, job_id, LATEST_RUNS)
        return Percentiles(count, *(durations or [None] * 5))
