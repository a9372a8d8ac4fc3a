"""Draining under limits, beside PgQueuer with none, and what others' limits cost a run.

Also the waits that flow control promises: behind a crowded key, and after a caller's commit.
"""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor

import asyncpg

from taskflow import App
from taskflow.settings import Settings
from tests.bench.processes import STEP_TIMEOUT
from tests.bench.stack import peer_drain, stack
from tests.bench.systems import COMMON_SLOTS, SYSTEMS, UNLIMITED
from tests.bench.targets import Row

LIMITED_RUNS = 30_000
FREE_RUNS = 80_000
KEYS = 1000
CROWD = 100_000
SAMPLES = 20
PEER = "PgQueuer with no limit"

ROWS = [
    Row("Drain under a concurrency of 100", "job", "/s", "at least", 0.5, PEER),
    Row(f"Drain over {KEYS:,} keys, one run each at a time", "keys", "/s", "at least", 0.5, PEER),
    Row(
        "Drain of a job with no limit, beside limited ones",
        "beside",
        "/s",
        "at least",
        0.95,
        "alone",
    ),
    Row(
        f"Another key's run starts, behind {CROWD:,} for one key (slowest)",
        "fair",
        " ms",
        "at most",
        1000,
    ),
    Row("From a caller's commit until its run starts (slowest)", "commit", " ms", "at most", 100),
]


def measure(trials):
    return {
        "job": _drain(trials, LIMITED_RUNS, {"concurrency": 100}),
        "keys": _drain(trials, LIMITED_RUNS, {"key": "customer", "keyConcurrency": 1}),
        "alone": _drain(trials, FREE_RUNS, {}),
        "beside": _drain(trials, FREE_RUNS, {}, limited_neighbours=20),
        "fair": _behind_a_crowd(trials),
        "commit": _after_commit(trials),
        PEER: peer_drain(trials, "pgqueuer", SYSTEMS["pgqueuer"].settings([UNLIMITED])),
    }


def _drain(trials, runs, limits, limited_neighbours=0):
    with stack(trials) as ours:
        for number in range(limited_neighbours):
            neighbour = {"name": f"other-{number}", "handler": "noop", "limits": {"concurrency": 1}}
            ours.client.jobs.create(neighbour)
        ours.client.jobs.create({"name": "work", "handler": "noop", "limits": limits})
        ours.fill("work", [{"customer": number % KEYS} for number in range(runs)])
        return ours.drain_rate(ours.worker(KEYS if "key" in limits else COMMON_SLOTS), runs)


def _behind_a_crowd(trials):
    """The crowded key holds every slot of the job, so the newcomer has to get its turn."""
    limits = {"concurrency": 10, "key": "customer", "keyConcurrency": 10}
    with stack(trials) as ours:
        ours.client.jobs.create({"name": "work", "handler": "slow", "limits": limits})
        ours.fill("work", [{"customer": "crowd", "ms": 50}] * CROWD)
        ours.worker(COMMON_SLOTS)
        waits = []
        for number in range(SAMPLES):
            run = ours.client.jobs.enqueue("work", {"customer": number, "ms": 0})
            ours.client.runs.wait(run.id, STEP_TIMEOUT)
            waits.append(ours.client.runs.get(run.id).started_at - run.created_at)
        return max(waits).total_seconds() * 1000


def _after_commit(trials):
    async def enqueue(trial):
        app = App(Settings(database_url=trial.database.url, redis_url=trial.redis_url))

        @app.job
        async def noop(n: int) -> None: ...

        connection = await asyncpg.connect(trial.database.url)
        waits = []
        async with app:
            for number in range(SAMPLES + 1):
                async with connection.transaction():
                    run = await noop.with_options(connection=connection).enqueue(n=1)
                    # The rest of the caller's work, of any length.
                    await asyncio.sleep(number * 0.023)
                    committed = time.time()
                await run.result(STEP_TIMEOUT)
                waits.append((trial.stamps()[-1][1] - committed) * 1000)
        await connection.close()
        return max(waits[1:])  # The first opened the connections.

    with stack(trials) as ours:
        ours.worker(COMMON_SLOTS)
        # In a thread, since the harness has a loop of its own in this one.
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, enqueue(ours.trial)).result()
