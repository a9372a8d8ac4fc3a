"""Counters and histograms that only rise, by the job's name and the queue."""

from collections import defaultdict
from collections.abc import Mapping
from datetime import timedelta
from typing import get_args

from sqlalchemy import func, literal, select, union_all

from taskflow.domain.histograms import Histogram, Measure, Series
from taskflow.domain.metrics import JobInQueue
from taskflow.infrastructure.postgres.database import Database, columns
from taskflow.infrastructure.postgres.tables.counters import (
    counter_deltas,
    counter_rollups,
    histogram_buckets,
)
from taskflow.infrastructure.postgres.tables.definitions import jobs

# Long enough for its last runs to be scraped.
_SHOWN_AFTER_REMOVAL = timedelta(days=1)
# By name: a job that was removed and defined again carries on its series.
_named = jobs.alias("named")
_IS_SHOWN = jobs.c.name.in_(
    select(_named.c.name).where(
        func.coalesce(_named.c.removed_at, func.now()) > func.now() - _SHOWN_AFTER_REMOVAL
    )
)

# In key order, so two executors cannot deadlock.
_ADD = """
INSERT INTO taskflow.histogram_buckets AS old (measure, job_id, queue, bound, amount, seconds)
SELECT * FROM unnest(
    $1::text[], $2::bigint[], $3::text[], $4::float8[], $5::bigint[], $6::float8[]
)
ON CONFLICT (measure, job_id, queue, bound)
DO UPDATE SET amount = old.amount + excluded.amount, seconds = old.seconds + excluded.seconds
"""


class PostgresMetricStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def add(self, histograms: Mapping[Series, Histogram]) -> None:
        rows = [
            (*series, bound, amount, 0 if place else histogram.seconds)
            for series, histogram in histograms.items()
            for place, (bound, amount) in enumerate(histogram.counts.items())
        ]
        await self._database.hot(_ADD, *columns(sorted(rows)))

    async def histograms(self) -> dict[Measure, dict[JobInQueue, Histogram]]:
        bucket = histogram_buckets.c
        rows = await self._database.execute(
            select(jobs.c.name, *bucket["queue", "measure", "bound", "amount", "seconds"])
            .join_from(histogram_buckets, jobs, jobs.c.id == bucket.job_id)
            .where(_IS_SHOWN)
            # Sums of floats depend on their order, and must not seem to fall between scrapes.
            .order_by(*histogram_buckets.primary_key)
        )
        found: dict[Measure, dict[JobInQueue, Histogram]] = {
            measure: defaultdict(Histogram) for measure in get_args(Measure)
        }
        for job, queue, measure, bound, amount, seconds in rows:
            histogram = found[measure][JobInQueue(job, queue)]
            histogram.counts[bound] = histogram.counts.get(bound, 0) + amount
            histogram.seconds += seconds
        return found

    async def counters(self) -> dict[JobInQueue, dict[str, int]]:
        names = "job_id", "queue", "counter", "amount"
        # One statement, so that a delta which is folded meanwhile is counted exactly once.
        parts = union_all(
            select(*counter_rollups.c[names]).where(counter_rollups.c.span == "ever"),
            select(*counter_deltas.c[names]).where(counter_deltas.c.at.is_not(None)),
            select(jobs.c.id, jobs.c.queue, literal("created"), literal(0)),
        ).subquery()
        keys = jobs.c.name, parts.c.queue, parts.c.counter
        rows = await self._database.execute(
            select(*keys, func.sum(parts.c.amount))
            .join_from(parts, jobs, jobs.c.id == parts.c.job_id)
            .where(_IS_SHOWN)
            .group_by(*keys)
            .order_by(*keys)
        )
        found = defaultdict[JobInQueue, dict[str, int]](dict)
        for job, queue, counter, amount in rows:
            found[JobInQueue(job, queue)][counter] = int(amount)
        return found
