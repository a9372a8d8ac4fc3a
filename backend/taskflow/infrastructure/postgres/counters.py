"""Folds the deltas that hot paths append into rollups, and reads them."""

from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Table, delete, func, select, union_all

from taskflow.application.ports.runs import QueueLoad
from taskflow.domain.analytics import Analytics, Bucket
from taskflow.domain.runs import RunStatus
from taskflow.infrastructure.postgres.census import Census
from taskflow.infrastructure.postgres.database import Database
from taskflow.infrastructure.postgres.tables.counters import counter_deltas, counter_rollups

_FOLD_STEP = 20_000
_MINUTES_KEPT = timedelta(days=2)
_LENGTH = {"minute": timedelta(minutes=1), "day": timedelta(days=1)}

# Rollups are written in key order, so two folds cannot deadlock. `total` counts the runs that
# are there; `ever` leaves out corrections, and so only rises.
_FOLD = """
WITH taken AS (
    DELETE FROM taskflow.counter_deltas WHERE id = ANY(ARRAY(
        SELECT id FROM taskflow.counter_deltas ORDER BY id LIMIT $1 FOR UPDATE SKIP LOCKED
    ))
    RETURNING *
), folded AS (
    INSERT INTO taskflow.counter_rollups AS old (span, bucket, job_id, queue, counter, amount)
    SELECT span, bucket, job_id, queue, counter, sum(amount)
    FROM taken, LATERAL (VALUES
        ('total', timestamptz 'epoch'),
        ('ever', CASE WHEN at IS NOT NULL THEN timestamptz 'epoch' END),
        ('day', date_trunc('day', at, 'UTC')),
        ('minute', date_trunc('minute', at, 'UTC'))
    ) AS spans (span, bucket)
    WHERE bucket IS NOT NULL
    GROUP BY 1, 2, 3, 4, 5 ORDER BY 1, 2, 3, 4, 5
    ON CONFLICT (span, bucket, job_id, queue, counter)
    DO UPDATE SET amount = old.amount + excluded.amount
)
SELECT count(*) FROM taken
"""


class PostgresCounters:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._census = Census(database)

    async def fold(self) -> bool:
        return bool((await self._database.hot(_FOLD, _FOLD_STEP))[0][0] == _FOLD_STEP)

    async def prune(self) -> None:
        rollups = counter_rollups.c
        old = rollups.span == "minute", rollups.bucket < func.now() - _MINUTES_KEPT
        await self._database.execute(delete(counter_rollups).where(*old))

    async def read(
        self, job_id: int | None, queue: str | None, minutes: int, days: int
    ) -> Analytics:
        scope = {"job_id": job_id, "queue": queue}
        now = (await self._database.scalar(select(func.now()))).astimezone(UTC)
        minute = now.replace(second=0, microsecond=0)
        return Analytics(
            await self.counts(job_id, queue),
            await self._series("minute", minute, minutes, scope),
            await self._series("day", minute.replace(hour=0, minute=0), days, scope),
        )

    async def counts(self, job_id: int | None, queue: str | None) -> dict[RunStatus, int]:
        loads = (await self._census.loads(job_id, queue)).values()
        return {status: sum(load.counts[status] for load in loads) for status in RunStatus}

    async def of_queues(self) -> dict[str, QueueLoad]:
        return await self._census.loads(None, None)

    async def close(self) -> None:
        await self._census.close()

    async def _series(
        self, span: str, last: datetime, length: int, scope: dict[str, Any]
    ) -> list[Bucket]:
        starts = [last - _LENGTH[span] * back for back in reversed(range(length))]
        rollups, deltas = counter_rollups.c, counter_deltas.c
        parts = union_all(
            select(rollups.bucket, rollups.counter, rollups.amount).where(
                rollups.span == span, rollups.bucket >= starts[0], *_in(counter_rollups, scope)
            ),
            select(func.date_trunc(span, deltas.at, "UTC"), deltas.counter, deltas.amount).where(
                *_in(counter_deltas, scope)
            ),
        ).subquery()
        keys = parts.c.bucket, parts.c.counter
        buckets = {start: Bucket(start) for start in starts}
        sums = select(*keys, func.sum(parts.c.amount)).group_by(*keys)
        for start, counter, amount in await self._database.execute(sums):
            if start in buckets and counter in Bucket.__struct_fields__:
                setattr(buckets[start], counter, int(amount))
        return list(buckets.values())


def _in(table: Table, scope: dict[str, Any]) -> list[ColumnElement[bool]]:
    return [table.c[name] == value for name, value in scope.items() if value is not None]
