"""What a batch costs as it grows, and how quickly a chain advances."""

import time

from tests.bench.processes import BenchError
from tests.bench.stack import stack
from tests.bench.systems import COMMON_SLOTS
from tests.bench.targets import Row

SMALL = 10_000
LARGE = 100_000
LINKS = 500
BASELINE = f"a batch of {SMALL:,}"

ROWS = [
    Row(
        f"A batch of {LARGE:,}, from submit to completion", "batch", "/s", "at least", 0.8, BASELINE
    ),
    Row("A step of a chain", "chain", " ms", "at most", 15),
]


def measure(trials):
    chain = [
        {"name": f"s{number}", "job": "work", "after": [f"s{number - 1}"] if number else []}
        for number in range(LINKS)
    ]
    return {
        BASELINE: SMALL / _seconds(trials, _batch(SMALL)),
        "batch": LARGE / _seconds(trials, _batch(LARGE)),
        "chain": _seconds(trials, chain) / LINKS * 1000,
    }


def _batch(size):
    return [
        {"name": "batch", "job": "work", "payloads": [{"n": n} for n in range(size)]},
        {"name": "completion", "job": "work", "after": ["batch"]},
    ]


def _seconds(trials, steps):
    with stack(trials) as ours:
        ours.client.jobs.create({"name": "work", "handler": "noop"})
        ours.worker(COMMON_SLOTS)
        started = time.time()
        made = ours.client.workflows.submit({"name": "bench", "steps": steps})
        done = ours.client.workflows.wait(made.id, "10m")
        last = done.steps[-1].run_id
        starts = ours.sql(
            f"SELECT count(*) FROM taskflow.attempts WHERE run_id = {last} AND started_at >= ("
            f"SELECT max(started_at) FROM taskflow.attempts WHERE run_id <> {last})"
        )
        if done.status != "succeeded" or starts != 1:
            raise BenchError("the last step did not run exactly once, after the others")
        return done.finished_at.timestamp() - started
