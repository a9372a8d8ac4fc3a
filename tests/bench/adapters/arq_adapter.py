"""arq, which keeps results by default and has no bulk call."""

import os
from contextlib import asynccontextmanager

from arq import Worker, create_pool, func
from arq.connections import RedisSettings
from stamps import stamp

REDIS = RedisSettings(unix_socket_path=os.environ["BENCH_REDIS_SOCKET"])


async def noop(ctx, n):
    stamp(n)


@asynccontextmanager
async def client(callers):
    async with await create_pool(REDIS) as pool:
        yield lambda n: pool.enqueue_job("noop", n), None


async def work(slots, tuning):
    jobs = [func(noop, name="noop")]
    worker = Worker(jobs, redis_settings=REDIS, max_jobs=slots, handle_signals=False, **tuning)
    await worker.async_run()
