"""What became of each tick."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlalchemy import BigInteger, delete, func, literal, select, tuple_

from taskflow.application.ports.schedules import Entry
from taskflow.domain.schedules import Tick, TickOutcome
from taskflow.infrastructure.postgres.database import Database, columns
from taskflow.infrastructure.postgres.expressions import as_text
from taskflow.infrastructure.postgres.tables.definitions import jobs
from taskflow.infrastructure.postgres.tables.schedules import ticks

LIFETIME = timedelta(days=90)
_LAST_ID = 2**63 - 1

_RECORD = """
WITH recorded AS (
    INSERT INTO taskflow.ticks (job_id, outcome, at, last_at, count, run_id)
    SELECT * FROM unnest(
        $1::bigint[], $2::text[], $3::timestamptz[], $4::timestamptz[], $5::bigint[], $6::bigint[]
    )
    RETURNING job_id, outcome, count
)
INSERT INTO taskflow.counter_deltas (at, job_id, queue, counter, amount)
SELECT
    now(), job_id, (SELECT queue FROM taskflow.jobs WHERE id = job_id), 'ticks_' || outcome, count
FROM recorded WHERE outcome IN ('missed', 'skipped')
"""


class PostgresLedger:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def record(self, entries: Sequence[Entry]) -> None:
        if entries:
            await self._database.hot(_RECORD, *columns(entries))

    async def page(
        self,
        job_id: int | None,
        outcome: TickOutcome | None,
        since: datetime | None,
        before: int | None,
        limit: int,
    ) -> list[Tick]:
        rows = select(
            *map(as_text, ticks.c["id", "job_id", "run_id"]),
            *ticks.c["outcome", "at", "last_at", "count", "recorded_at"],
            select(jobs.c.name).where(jobs.c.id == ticks.c.job_id).scalar_subquery().label("job"),
        )
        if job_id is not None:
            # As a range, or the planner walks the primary key past every other job's newer ticks.
            end = tuple_(literal(job_id, BigInteger), literal(before or _LAST_ID, BigInteger))
            rows = rows.where(ticks.c.job_id >= job_id, tuple_(*ticks.c["job_id", "id"]) < end)
            rows = rows.order_by(ticks.c.job_id.desc())
        if outcome:
            rows = rows.where(ticks.c.outcome == outcome)
        if since:
            rows = rows.where(ticks.c.recorded_at >= since)
        if before is not None:
            rows = rows.where(ticks.c.id < before)
        return await self._database.structs(rows.order_by(ticks.c.id.desc()).limit(limit), Tick)

    async def with_runs(self, job_id: int, since: datetime, until: datetime) -> set[datetime]:
        made = select(ticks.c.at).where(
            ticks.c.job_id == job_id,
            ticks.c.at.between(since, until),
            ticks.c.outcome.in_(["ran", "backfilled"]),
        )
        return set(await self._database.scalars(made))

    async def prune(self) -> None:
        # IDs rise with time, so the expired rows are the first.
        oldest = select(ticks.c.id).order_by(ticks.c.id).limit(10_000)
        expired = ticks.c.recorded_at < func.now() - LIFETIME
        forget = delete(ticks).where(ticks.c.id.in_(oldest), expired)
        while (await self._database.execute(forget)).rowcount:
            pass
