"""Workloads that nothing was tuned to. They have no targets: the worst shows what to fix next."""

import time

import uvloop

from taskflow import App
from taskflow.settings import Settings
from tests.bench.stack import stack
from tests.bench.systems import COMMON_SLOTS
from tests.bench.targets import Row

SMALL, LARGE = "100 B", "100 kB"
TEXTS = {SMALL: "x" * 89, LARGE: "".join(f"{n * 2654435761 % 2**32:08x}" for n in range(12_500))}
SECONDS = 0.7

# A job, its payload, the number of runs, of slots and of queues.
DRAINS = {
    f"{SMALL} payloads": ("carry", {"text": TEXTS[SMALL]}, 40_000, COMMON_SLOTS, 1),
    f"{LARGE} payloads": ("carry", {"text": TEXTS[LARGE]}, 2000, COMMON_SLOTS, 1),
    "200 queues": ("noop", {"n": 0}, 40_000, COMMON_SLOTS, 200),
    "10 slots": ("noop", {"n": 0}, 20_000, 10, 1),
    "1,000 slots": ("noop", {"n": 0}, 80_000, 1000, 1),
    "handlers that print ten lines": ("talk", {"n": 0}, 10_000, COMMON_SLOTS, 1),
    "every other attempt raising": ("stumble", {"n": 0}, 10_000, COMMON_SLOTS, 1),
}
ENQUEUES = [
    f"{way}, {size}" for way in ("`enqueue`", "`enqueue_sync`", "`Client`") for size in TEXTS
]

ROWS = [
    *(Row(f"Drain, {name}", name, "/s") for name in DRAINS),
    *(Row(f"One caller of {name}", name, "/s") for name in ENQUEUES),
]


def measure(trials):
    return {name: _drain(trials, *shape) for name, shape in DRAINS.items()} | _enqueues(trials)


def _drain(trials, job, payload, runs, slots, queues):
    with stack(trials) as ours:
        ours.define(job)
        for number in range(0, runs, 200):
            ours.fill(job, [payload] * 200, queue=f"queue-{number // 200 % queues}")
        return ours.drain_rate(ours.worker(slots), runs)


def _enqueues(trials):
    with stack(trials) as ours:
        app = App(Settings(database_url=ours.trial.database.url, redis_url=trials.redis_url))

        @app.job
        async def carry(text: str) -> None: ...

        async def blocking(call, *arguments):
            call(*arguments)

        ways = (
            carry.enqueue,
            lambda text: blocking(carry.enqueue_sync, text),
            lambda text: blocking(ours.client.jobs.enqueue, "carry", {"text": text}),
        )
        rates = [uvloop.run(_rate(way, text)) for way in ways for text in TEXTS.values()]
    return dict(zip(ENQUEUES, rates, strict=True))


async def _rate(enqueue, text):
    await enqueue(text)
    calls, began = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - began) < SECONDS:
        await enqueue(text)
        calls += 1
    return calls / elapsed
