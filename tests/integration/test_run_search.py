"""A listing is exact whichever way it is found, and does not read history that it need not."""

import itertools
import json
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy.dialects import postgresql

from taskflow.domain.runs import RunFilter, RunStatus
from taskflow.infrastructure.postgres import run_reader, run_search
from taskflow.infrastructure.postgres.run_search import Search, id_range
from tests.support import by_hand
from tests.support.databases import finished_rows_read

START = datetime(2026, 1, 1, tzinfo=UTC)
COUNT = 60_000

# Job 2 and the queue "rare" are seldom used, and job 3 only early on. Times jitter.
_SEED = """
CREATE TEMP TABLE seeded AS SELECT
    n AS id,
    CASE WHEN n % 997 = 0 THEN 2 WHEN n < 9000 AND n % 2 = 0 THEN 3 ELSE 1 END AS job_id,
    CASE WHEN n % 1499 = 0 THEN 'rare' ELSE 'default' END AS queue,
    CASE WHEN n % 2503 = 0 THEN 'running' WHEN n % 7 = 0 THEN 'queued'
        WHEN n % 1801 = 0 THEN 'retrying' WHEN n % 1901 = 0 THEN 'waiting'
        WHEN n % 701 = 0 THEN 'dead_lettered' WHEN n % 1201 = 0 THEN 'cancelled'
        ELSE 'succeeded' END AS status,
    timestamptz '{start}' + (n - n % 5 * 2) * interval '1 s' AS created_at
FROM generate_series(1, {count}) AS n;
INSERT INTO taskflow.runs (
    id, job_id, queue, status, created_at, priority, trigger, route, payload, due_at, gate
)
SELECT *, 0, 'manual', queue || '  noop', 'null',
    CASE WHEN status = 'retrying' THEN now() END, CASE WHEN status = 'waiting' THEN 'job 1' END
FROM seeded WHERE status IN ('queued', 'running', 'retrying', 'waiting');
INSERT INTO taskflow.finished_runs (
    id, job_id, queue, status, created_at,
    finished_at, attempt, priority, isolated, unhandled, trigger, payload
)
SELECT *, created_at, 1, 0, false, false, 'manual', 'null' FROM seeded
WHERE status IN ('succeeded', 'dead_lettered', 'cancelled');
ANALYZE taskflow.runs, taskflow.finished_runs
"""
_EXPECTED = """
SELECT id FROM seeded
WHERE coalesce(job_id = $1, true) AND coalesce(queue = $2, true)
    AND (cardinality($3::text[]) = 0 OR status = ANY($3))
    AND coalesce(created_at >= $4, true) AND coalesce(created_at < $5, true)
ORDER BY id DESC
"""


def at(seconds):
    return START + timedelta(seconds=seconds)


KINDS = [(None, None), (1, "rare"), (2, None), (3, None), (None, "rare"), (99, "absent")]
STATUSES = [(), ("succeeded",), ("running", "dead_lettered", "cancelled"), ("retrying", "waiting")]
PERIODS = [(None, None), (at(7000), at(30_000)), (at(-99), at(20)), (at(COUNT - 20), None)]
FILTERS = [
    RunFilter(None, *kind, tuple(map(RunStatus, statuses)), *period)
    for kind, statuses, period in itertools.product(KINDS, STATUSES, PERIODS)
]


@pytest.fixture
async def history(sql):
    await sql.execute(_SEED.format(start=START, count=COUNT))


async def test_every_filter_finds_exactly_its_runs_from_either_end(services, sql, history):
    reader = run_reader.PostgresRunReader(services.database)
    for where in FILTERS:
        parts = where.job_id, where.queue, where.statuses, where.since, where.until
        expected = [row["id"] for row in await sql.fetch(_EXPECTED, *parts)]
        first = await reader.page(where, None, 10)
        second = await reader.page(where, int(first[-1].id), 10) if first else []
        assert [int(run.id) for run in first + second] == expected[:20], where
        assert await reader.ids(where, 0, 20) == expected[::-1][:20], where


async def test_no_filter_reads_through_the_history(services, sql, history):
    for where in FILTERS:
        search = Search(where, *await id_range(services.database, where), 10, newest_first=True)
        statement = search.ids().compile(
            dialect=postgresql.asyncpg.dialect(), compile_kwargs={"literal_binds": True}
        )
        plan = json.loads(await sql.fetchval(f"EXPLAIN (ANALYZE, FORMAT JSON) {statement}"))
        assert finished_rows_read(plan[0]["Plan"]) < 2.5 * run_search.NEAREST, where


async def test_a_queued_run_knows_how_many_are_ahead_of_it(api, services, monkeypatch):
    await by_hand.define(services)
    ids = await by_hand.enqueue(services, 4)
    urgent = await by_hand.enqueue(services, 2, priority=5)
    await by_hand.enqueue(services, queue="other", priority=9)
    await by_hand.enqueue(services, delay_ms=60_000, priority=9)
    await by_hand.claim(services, await by_hand.enlist(services), ids[:1])

    async def ahead():
        return [(await api.ok("GET", f"runs/{run}"))["runsAhead"] for run in ids + urgent]

    assert await ahead() == [None, 2, 3, 4, 0, 1]
    monkeypatch.setattr(run_reader, "MOST_AHEAD", 3)
    assert await ahead() == [None, 2, 3, 3, 0, 1]
