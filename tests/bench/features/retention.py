"""How fast pruning removes runs, what it costs with none due, and what it costs a drain."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor

from taskflow.infrastructure.postgres.database import Database
from taskflow.infrastructure.postgres.pruning import PostgresPruning
from taskflow.runtime.pruner import Pruner
from tests.bench.processes import STEP_TIMEOUT
from tests.bench.stack import stack
from tests.bench.systems import COMMON_SLOTS
from tests.bench.targets import Row
from tests.bench.trial import expect

OLD_RUNS = 1_000_000
DRAINED_RUNS = 80_000
JOBS = 1000

ROWS = [
    Row("Pruning runs, each with an attempt", "pruning", "/s", "at least", 60_000),
    Row(f"A look at {OLD_RUNS:,} kept runs of {JOBS:,} jobs", "idle", " ms", "at most", 50),
    Row("Drain while pruning", "beside", "/s", "at least", 0.5, "alone"),
]

_HISTORY = """
WITH old AS (
    INSERT INTO taskflow.finished_runs (
        id, job_id, created_at, started_at, finished_at, attempt, priority, isolated, unhandled,
        status, trigger, queue, payload
    )
    SELECT n, 1000000 + n % {jobs}, at, at, at, 1, 0, false, false, 'succeeded', 'manual',
        'default', '{{}}'
    FROM generate_series(1, {runs}) AS n, LATERAL (SELECT now() - interval '{days} days') AS t (at)
    RETURNING id, job_id, finished_at
), tried AS (
    INSERT INTO taskflow.attempts (run_id, number, worker_id, started_at, finished_at, outcome)
    SELECT id, 1, 0, finished_at, finished_at, 'succeeded' FROM old
), counted AS (
    INSERT INTO taskflow.counter_rollups
    SELECT 'total', 'epoch', job_id, 'default', 'succeeded', count(*) FROM old GROUP BY job_id
)
SELECT setval('taskflow.runs_id_seq', {runs})
"""
_TURN = "UPDATE taskflow.pruning_turn SET ends_at = now() + interval '{} s'"


def measure(trials):
    with stack(trials) as ours:
        _add_history(ours, jobs=10, days=31)
        pruning = OLD_RUNS / _prune(ours)
        expect(OLD_RUNS - ours.sql("SELECT count(*) FROM taskflow.attempts"), OLD_RUNS, "pruned")
    with stack(trials) as ours:
        _add_history(ours, jobs=JOBS, days=29)
        _prune(ours)  # The first look at each job leaves its mark.
        idle = _prune(ours) * 1000
    return {
        "pruning": pruning,
        "idle": idle,
        "alone": _drain(trials, days=29),
        "beside": _drain(trials, days=31),
    }


def _add_history(ours, jobs, days):
    ours.sql(_TURN.format(STEP_TIMEOUT))  # So that the server leaves it alone.
    ours.sql(_HISTORY.format(runs=OLD_RUNS, jobs=jobs, days=days))
    ours.sql("VACUUM ANALYZE")


def _prune(ours):
    """The seconds that one turn takes, with its rests."""
    ours.sql(_TURN.format(0))
    # In a thread, since the harness has a loop of its own in this one.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, _turn(ours.trial.database.url)).result()


async def _turn(url):
    database = Database(url)
    await database.ping()
    pruner, began = Pruner(PostgresPruning(database)), time.monotonic()
    while (rest := await pruner.prune()) is not None:  # noqa: ASYNC110
        await asyncio.sleep(rest)
    took = time.monotonic() - began
    await database.close()
    return took


def _drain(trials, days):
    """The worker takes the turn as it starts, and so prunes for as long as runs are due."""
    with stack(trials) as ours:
        _add_history(ours, jobs=10, days=days)
        ours.client.jobs.create({"name": "work", "handler": "noop"})
        ours.fill("work", [{}] * DRAINED_RUNS)
        ours.sql(_TURN.format(0))
        ours.worker(COMMON_SLOTS)
        deadline = time.monotonic() + STEP_TIMEOUT
        while ours.sql("SELECT max(id) FROM taskflow.runs") and time.monotonic() < deadline:
            time.sleep(0.05)
        drained = f"FROM taskflow.attempts WHERE run_id > {OLD_RUNS} AND outcome = 'succeeded'"
        expect(ours.sql(f"SELECT count(*) {drained}"), DRAINED_RUNS, "succeeded")
        seconds = "extract(epoch FROM max(finished_at) - min(started_at))::float8"
        return DRAINED_RUNS / ours.sql(f"SELECT {seconds} {drained}")
