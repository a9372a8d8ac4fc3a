"""What one enqueue takes, beside the least that Postgres and Redis take over anything."""

import asyncio
import statistics
import time
from functools import partial

import asyncpg
import uvloop
from redis.asyncio import Redis

from taskflow import App
from taskflow.settings import Settings
from tests.bench.stack import TASKFLOW
from tests.bench.targets import Row

CALLS = ("A Redis `PING`", "A bare insert of one row", "`enqueue`")
# A pause in seconds before each call, and the calls in one turn. Caches go cold in a pause.
PACES = {"back to back": (0, 200), "after 15 ms idle": (0.015, 10)}
TURNS = 8

ROWS = [Row(f"{call}, {pace}", f"{call}, {pace}", " µs") for call in CALLS for pace in PACES]


def measure(trials):
    with trials.begin(TASKFLOW) as trial:
        trial.database.value("CREATE TABLE bare (id bigserial PRIMARY KEY, payload text)")
        return uvloop.run(_times(trial))


async def _times(trial):
    app = App(Settings(database_url=trial.database.url, redis_url=trial.redis_url))

    @app.job
    async def noop(n: int) -> None: ...

    postgres = await asyncpg.connect(trial.database.url)
    insert = partial(postgres.fetch, "INSERT INTO bare (payload) VALUES ($1) RETURNING id", "{}")
    times = {row.figure: [] for row in ROWS}
    async with app, Redis.from_url(trial.redis_url) as redis:
        calls = dict(zip(CALLS, (redis.ping, insert, partial(noop.enqueue, n=0)), strict=True))
        for _ in range(TURNS):
            for name, call in calls.items():
                for pace, (pause, count) in PACES.items():
                    times[f"{name}, {pace}"].append(await _mean(call, pause, count))
    await postgres.close()
    return {name: statistics.median(means) * 1e6 for name, means in times.items()}


async def _mean(call, pause, count):
    spent = 0
    for _ in range(count):
        if pause:
            await asyncio.sleep(pause)
        began = time.perf_counter()
        await call()
        spent += time.perf_counter() - began
    return spent / count
