"""Cancels, reopens and purges runs."""

from collections.abc import Mapping, Sequence

from sqlalchemy import select

from taskflow.application.ports.runs import Cancelled, FinishedRun
from taskflow.domain.settlement import Claim
from taskflow.infrastructure.postgres.database import Database, columns
from taskflow.infrastructure.postgres.expressions import among
from taskflow.infrastructure.postgres.fragments import SLOT, STEPS_GATE, archive, count, erase
from taskflow.infrastructure.postgres.tables.definitions import jobs
from taskflow.infrastructure.postgres.tables.runs import finished_runs

_FLAG = """
UPDATE taskflow.runs SET cancel_requested = true
WHERE id = ANY(ARRAY(
    SELECT id FROM taskflow.runs WHERE id = ANY($1::bigint[]) AND NOT ($2 AND status = 'running')
    ORDER BY id FOR UPDATE
))
RETURNING id
"""

_CANCEL_UNSTARTED = f"""
WITH ended AS (
    DELETE FROM taskflow.runs WHERE id = ANY($1::bigint[]) AND status <> 'running'
    RETURNING *, 'cancelled' AS final_status, now() AS finished_at, NULL AS result,
        $2::text AS reason
), {archive("ended")}
SELECT id, attempt, failures, isolated, job_id, queue, '', overrides, {SLOT} FROM ended
"""

# A caller's open transaction may be debouncing one, which gives it a new expiry.
_EXPIRED = """
SELECT id FROM taskflow.runs WHERE expires_at <= now() AND status <> 'running'
ORDER BY expires_at LIMIT $1 FOR UPDATE SKIP LOCKED
"""

# It comes back as due, so that the relay queues it by the same rules as any other run. One that
# is held goes back to waiting for its parents.
_REOPEN = f"""
WITH reopened AS (
    DELETE FROM taskflow.finished_runs WHERE id = ANY($1::bigint[]) RETURNING *
), {count("reopened", "status", undo=True)}
INSERT INTO taskflow.runs (
    id, job_id, created_at, started_at, attempt, priority, isolated, trigger, queue, overrides,
    payload, route, status, due_at, gate
)
SELECT
    id, job_id, created_at, started_at, attempt, priority, isolated, trigger, queue, overrides,
    coalesce($3, payload), ($2::text[])[width_bucket(id, $1)],
    CASE WHEN $4 THEN 'waiting' ELSE 'retrying' END, CASE WHEN NOT $4 THEN now() END,
    CASE WHEN $4 THEN '{STEPS_GATE}' END
FROM reopened
RETURNING id
"""

_PURGE = f"""
WITH purged AS (
    DELETE FROM taskflow.finished_runs WHERE id = ANY($1::bigint[]) AND status = 'dead_lettered'
    RETURNING id, job_id, queue, status
), {erase("purged")}
SELECT id FROM purged
"""


class PostgresRunControl:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def cancel(
        self, ids: Sequence[int], spare_running: bool, reason: str | None
    ) -> Cancelled:
        # With the rows locked first, no claim or settle can slip between the two statements.
        async with self._database.transaction():
            flagged = [row[0] for row in await self._database.hot(_FLAG, ids, spare_running)]
            ended = await self._database.hot(_CANCEL_UNSTARTED, flagged, reason)
        return Cancelled(flagged, [Claim(*row) for row in ended])

    async def expired(self, limit: int) -> list[int]:
        return [row[0] for row in await self._database.hot(_EXPIRED, limit)]

    async def finished(self, ids: Sequence[int]) -> list[FinishedRun]:
        rows = await self._database.execute(
            select(*finished_runs.c[FinishedRun._fields])
            .join(jobs, jobs.c.id == finished_runs.c.job_id)
            .where(among(finished_runs.c.id, ids), jobs.c.removed_at.is_(None))
        )
        return [FinishedRun(*row) for row in rows]

    async def reopen(
        self, routes: Mapping[int, str], payload: str | None, held: bool = False
    ) -> list[int]:
        if not routes:
            return []
        rows = await self._database.hot(_REOPEN, *columns(sorted(routes.items())), payload, held)
        return [row[0] for row in rows]

    async def purge_dead_letters(self, ids: Sequence[int]) -> list[int]:
        return [row[0] for row in await self._database.hot(_PURGE, ids)]
