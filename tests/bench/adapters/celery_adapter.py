"""Celery on Redis, with results kept and late acks, so that it too survives a lost worker."""

import os
from contextlib import asynccontextmanager

import urllib3
from celery import Celery
from stamps import stamp

URL = f"redis+socket://{os.environ['BENCH_REDIS_SOCKET']}"
# When it is set, every task makes this call, on pooled connections.
ENDPOINT = os.environ.get("BENCH_ENDPOINT")

connections = urllib3.PoolManager(maxsize=100)
app = Celery(broker=URL, backend=URL)
app.conf.update(
    task_acks_late=True, worker_prefetch_multiplier=128, worker_enable_remote_control=False
)


@app.task(name="noop")
def noop(n):
    stamp(n)
    if ENDPOINT:
        status = connections.request("POST", ENDPOINT, json={"n": n}).status
        assert status == 200, status


@asynccontextmanager
async def client(callers):
    # The calls block, so concurrent callers take turns, which beats a thread for each.
    with app.producer_or_acquire() as producer:

        async def enqueue(n):
            noop.apply_async((n,), producer=producer)

        async def enqueue_many(ns):
            # A Celery group also sends one message at a time, and does more besides.
            for n in ns:
                await enqueue(n)

        yield enqueue, enqueue_many
