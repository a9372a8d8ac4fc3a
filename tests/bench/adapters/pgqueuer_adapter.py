"""PgQueuer on asyncpg, with its default durable tables."""

import os
from contextlib import asynccontextmanager

import asyncpg
from pgqueuer import AsyncpgDriver, AsyncpgPoolDriver, Queries, QueueManager
from stamps import stamp

URL = os.environ["BENCH_DATABASE_URL"]


async def skip_reset(connection):
    """Spare each call the round trip with which asyncpg cleans a released connection."""


@asynccontextmanager
async def connect(callers=1):
    # A bare connection is faster for a lone caller, and a pool for many.
    if callers == 1:
        connection = await asyncpg.connect(URL)
        yield Queries(AsyncpgDriver(connection))
        await connection.close()
    else:
        async with asyncpg.create_pool(URL, reset=skip_reset) as pool:
            yield Queries(AsyncpgPoolDriver(pool))


async def install():
    async with connect() as queries:
        await queries.install()


@asynccontextmanager
async def client(callers):
    async with connect(callers) as queries:
        yield (
            lambda n: queries.enqueue("noop", b"%d" % n),
            lambda ns: queries.enqueue(["noop"] * len(ns), [b"%d" % n for n in ns], [0] * len(ns)),
        )


async def work(slots, tuning):
    async with connect() as queries:
        manager = QueueManager(queries)

        @manager.entrypoint("noop")
        async def noop(job):
            stamp(int(job.payload))

        await manager.run(batch_size=tuning["batch"], max_concurrent_tasks=slots)
