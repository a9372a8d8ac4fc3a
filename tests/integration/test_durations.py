"""Percentiles of a job's durations, and what its pages cost when there are many runs."""

import json

import asyncpg

from taskflow.infrastructure.postgres.database import HOT_PLANNER
from taskflow.infrastructure.postgres.schedule_store import LAST_RUNS
from tests.support.databases import finished_rows_read

# Run number n took n milliseconds.
FINISH = """
INSERT INTO taskflow.finished_runs (id, job_id, created_at, started_at, finished_at, attempt,
    priority, isolated, unhandled, status, trigger, queue, payload)
SELECT n, $1, now(), now(), now() + n * interval '1 ms', 1, 0, false, false, $2, 'manual',
    'default', 'null'
FROM generate_series($3::int, $4::int) AS n
"""


async def new_job(api):
    return int((await api.ok("GET", f"jobs/{await api.job()}"))["id"])


async def test_percentiles_cover_the_latest_runs_that_ran_to_their_end(api, sql):
    job, other = await new_job(api), await new_job(api)

    async def durations():
        return list((await api.ok("GET", f"jobs/{job}/durations")).values())

    assert await durations() == [0, None, None, None, None, None]
    await sql.execute(FINISH, job, "succeeded", 1, 90)
    await sql.execute(FINISH, job, "dead_lettered", 91, 100)
    await sql.execute(FINISH, job, "cancelled", 101, 150)
    await sql.execute(FINISH, other, "succeeded", 151, 200)
    assert await durations() == [100, 50, 90, 95, 99, 100]
    last_runs = [(await api.ok("GET", f"jobs/{each}"))["lastRun"]["id"] for each in (job, other)]
    assert last_runs == ["150", "200"]

    await sql.execute(FINISH, job, "succeeded", 1001, 2000)
    assert await durations() == [1000, 1500, 1900, 1950, 1990, 2000]
    assert await api.refusal("GET", "jobs/nothing/durations") == (404, None)


async def test_the_runs_that_are_read_do_not_grow_with_the_history(api, sql, settings):
    busy, idle = await new_job(api), await new_job(api)
    await sql.execute(FINISH, busy, "succeeded", 1, 20_000)
    await sql.execute("ANALYZE taskflow.finished_runs")

    hot = await asyncpg.connect(settings.database_url, server_settings=HOT_PLANNER)
    try:
        await hot.execute(f"PREPARE hot AS {LAST_RUNS}")
        for job, expected in ((busy, 1), (idle, 0)):
            plan = await hot.fetchval(f"EXPLAIN (ANALYZE, FORMAT JSON) EXECUTE hot (ARRAY[{job}])")
            assert finished_rows_read(json.loads(plan)[0]["Plan"]) == expected
    finally:
        await hot.close()
