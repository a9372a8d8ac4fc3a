"""Drive one Python system from inside its own environment: `driver.py ADAPTER ACTION ARG...`.

An adapter has `client(callers)`, a context that yields `enqueue(n)` and `enqueue_many(ns)` (None
if it has no bulk call). Unless the system's own command line is used for them, it also has
`install()` and `work(slots, tuning)`. Arguments and the printed result are JSON.
"""

import asyncio
import importlib
import json
import random
import sys
import time

import uvloop
from stamps import UNTIMED, microseconds


async def fill(adapter, count, batch):
    async with adapter.client(callers=1) as (enqueue, enqueue_many):
        for done in range(0, count, batch):
            payloads = [UNTIMED] * min(batch, count - done)
            if enqueue_many:
                await enqueue_many(payloads)
            else:
                for payload in payloads:
                    await enqueue(payload)


async def flood(adapter, callers, batch, warm_up, seconds):
    """Enqueue as fast as possible, and return the rate and the number of jobs sent."""
    async with adapter.client(callers) as (enqueue, enqueue_many):
        call, argument = (enqueue, UNTIMED) if batch == 1 else (enqueue_many, [UNTIMED] * batch)

        async def keep_calling(deadline):
            jobs = 0
            while time.perf_counter() < deadline:
                await call(argument)
                jobs += batch
            return jobs

        async def burst(duration):
            start = time.perf_counter()
            jobs = await asyncio.gather(*(keep_calling(start + duration) for _ in range(callers)))
            return sum(jobs), time.perf_counter() - start

        untimed, _ = await burst(warm_up)
        timed, elapsed = await burst(seconds)
    return {"rate": timed / elapsed, "jobs": untimed + timed}


async def trickle(adapter, count, shortest_gap, longest_gap):
    """Enqueue timed jobs one by one, at uneven gaps so as not to keep step with a poller."""
    async with adapter.client(callers=1) as (enqueue, _):
        for _ in range(count):
            await enqueue(microseconds())
            await asyncio.sleep(random.uniform(shortest_gap, longest_gap))


async def install(adapter):
    await adapter.install()


async def work(adapter, slots, tuning):
    await adapter.work(slots, tuning)


ACTIONS = {action.__name__: action for action in (fill, flood, trickle, install, work)}

if __name__ == "__main__":
    module, action, *arguments = sys.argv[1:]
    result = ACTIONS[action](importlib.import_module(module), *map(json.loads, arguments))
    print(json.dumps(uvloop.run(result)))
