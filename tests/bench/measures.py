"""The measures. Each takes a trial and returns its figures by name."""

import statistics
import time
from contextlib import contextmanager, suppress

import psutil

from tests.bench.systems import COMMON_SLOTS
from tests.bench.trial import expect

BULK_SIZE = 1000
# Long enough to open connections and, in Node, to compile the hot code.
FLOOD_WARM_UP = 0.3
FLOOD_SECONDS = 1.0
LATENCY_WARM_UP = 10
LATENCY_SAMPLES = 200
# Longer than any system takes over one job, so that each one finds the worker idle.
LATENCY_GAP = (0.010, 0.020)
# Past the first pass of every loop, and then one whole round of the slowest, which takes samples.
IDLE_SETTLE = 5
IDLE_SECONDS = 15


def drain(trial, setting, backlog):
    trial.drive("fill", backlog, BULK_SIZE)
    with trial.worker(setting) as worker:
        finished = trial.await_success(worker, backlog)
    first_start = min(started for _, started in trial.stamps())
    return {"drain": backlog / (finished - first_start)}


def bulk_enqueue(trial):
    return {"bulk": _enqueue_rate(trial, callers=1, batch=BULK_SIZE)}


def single_enqueue(trial, callers):
    return {f"enqueue-{callers}": _enqueue_rate(trial, callers, batch=1)}


def latency(trial):
    jobs = LATENCY_WARM_UP + LATENCY_SAMPLES
    with _idle_worker(trial) as worker:
        trial.drive("trickle", jobs, *LATENCY_GAP)
        trial.await_success(worker, jobs + 1)
    waits = [(started - sent) * 1000 for sent, started in sorted(trial.stamps()) if sent]
    percentiles = statistics.quantiles(waits[LATENCY_WARM_UP:], n=100, method="inclusive")
    return {"p50": percentiles[49], "p99": percentiles[98]}


def idle_cost(trial):
    with _idle_worker(trial) as worker:
        time.sleep(IDLE_SETTLE)
        before, _ = _usage(worker)
        time.sleep(IDLE_SECONDS)
        after, memory = _usage(worker)
        # A worker that died meanwhile would look very cheap.
        trial.drive("fill", 1, 1)
        trial.await_success(worker, 2)
    return {"idle-cpu": (after - before) / IDLE_SECONDS * 100, "idle-memory": memory / 1e6}


def _enqueue_rate(trial, callers, batch):
    result = trial.drive("flood", callers, batch, FLOOD_WARM_UP, FLOOD_SECONDS)
    expect(trial.system.ledger.waiting(trial), result["jobs"], "waiting")
    return result["rate"]


@contextmanager
def _idle_worker(trial):
    """Yield a worker once it has run one job, which proves that it is up."""
    trial.drive("fill", 1, 1)
    with trial.worker(trial.system.settings([COMMON_SLOTS])[0]) as worker:
        trial.await_success(worker, 1)
        yield worker


def _usage(worker):
    """The CPU seconds and resident bytes of a worker and all its descendants."""
    root = psutil.Process(worker.pid)
    seconds = memory = 0
    for process in (root, *root.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            times = process.cpu_times()
            seconds += times.user + times.system + times.children_user + times.children_system
            memory += process.memory_info().rss
    return seconds, memory
