"""Very many schedules: all due at once, one due alone, and none due."""

import statistics
import time

import psutil

from tests.bench.processes import STEP_TIMEOUT, BenchError
from tests.bench.stack import stack
from tests.bench.targets import Row

SCHEDULES = 10_000
LONE_TICKS = 20
IDLE_SECONDS = 10

ROWS = [
    Row(f"{SCHEDULES:,} schedules due together, all enqueued", "burst", " ms", "at most", 1000),
    Row("A lone tick, until its run starts", "lone", " ms", "at most", 100),
    Row("Idle CPU of the server and its Postgres connections, with no schedule", "none", "%"),
    Row(f"What {SCHEDULES:,} schedules that are not due add to that", "added", "%", "under", 0.2),
]

# Copies of one job and its schedule, which saves 20,000 requests.
_COPY = f"""
WITH copies AS (
    INSERT INTO taskflow.jobs (name, queue, definition)
    SELECT 'copy-' || n, queue, definition::jsonb || jsonb_build_object('name', 'copy-' || n)
    FROM taskflow.jobs, generate_series(2, {SCHEDULES}) AS n WHERE name = 'yearly'
    RETURNING id
)
INSERT INTO taskflow.schedules
SELECT (jsonb_populate_record(original, jsonb_build_object('job_id', copies.id))).*
FROM copies, taskflow.schedules AS original
"""
_ALL_DUE = """
UPDATE taskflow.schedules SET next_tick_at = date_trunc('second', now()) + interval '3 s'
RETURNING extract(epoch FROM next_tick_at)::float8
"""
_START_DELAYS = """
SELECT array_agg(extract(epoch FROM started_at - (overrides::json ->> 'tick')::timestamptz)::float8)
FROM taskflow.finished_runs
"""


def measure(trials):
    with stack(trials) as ours:
        none = _idle_cpu(ours)
        _schedule(ours, "yearly", cron="@yearly")
        ours.sql(_COPY)
        added = _idle_cpu(ours) - none
        due = ours.sql(_ALL_DUE)
        burst = _await(ours, f"SELECT count(*) = {SCHEDULES} FROM taskflow.runs") - due
    with stack(trials) as ours:
        ours.worker(10)
        _schedule(ours, "lone", every="400ms", repeat=LONE_TICKS)
        _await(ours, f"SELECT count(*) = {LONE_TICKS} FROM taskflow.finished_runs")
        lone = statistics.median(ours.sql(_START_DELAYS))
    return {"burst": burst * 1000, "lone": lone * 1000, "none": none, "added": added}


def _schedule(ours, name, **timing):
    ours.client.jobs.create({"name": name, "handler": "noop"})
    ours.client.schedules.set(name, **timing)


def _await(ours, condition):
    deadline = time.monotonic() + STEP_TIMEOUT
    while not ours.sql(condition):
        if time.monotonic() > deadline:
            raise BenchError(f"still false after {STEP_TIMEOUT} s: {condition}")
        time.sleep(0.02)
    return time.time()


def _idle_cpu(ours):
    time.sleep(2)
    connections = ours.sql(
        "SELECT array_agg(pid) FROM pg_stat_activity "
        "WHERE datname = current_database() AND backend_type = 'client backend'"
    )
    processes = [psutil.Process(pid) for pid in (ours.server.pid, *connections)]
    before = sum(sum(process.cpu_times()[:2]) for process in processes)
    time.sleep(IDLE_SECONDS)
    used = sum(sum(process.cpu_times()[:2]) for process in processes) - before
    return 100 * used / IDLE_SECONDS
