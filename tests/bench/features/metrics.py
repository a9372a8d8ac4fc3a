"""The drain with metrics gathered and scraped, beside a worker that has them patched out."""

import statistics
import time

import httpx

from tests.bench.processes import BenchError
from tests.bench.stack import stack
from tests.bench.targets import Row

RUNS = 200_000
SLOTS = 100

ROWS = [
    Row(f"Drain with metrics, {SLOTS} slots", "with", "/s", "at least", 0.97, "without metrics"),
    Row("A scrape during the drain", "scrape", " ms"),
]


def measure(trials):
    # In this order, a machine that speeds up or slows down favours neither.
    order = [True, False, False, True]
    timed, untimed, scrapes = [], [], []
    for is_timed in order:
        with stack(trials) as ours:
            ours.client.jobs.create({"name": "t", "handler": "noop"})
            ours.fill("t", [None] * RUNS)
            app = "taskflow_adapter:app" if is_timed else "taskflow_untimed:app"
            worker = ours.worker(SLOTS, "--app", app)
            if is_timed:
                scrapes.append(_scrape(ours))
            (timed if is_timed else untimed).append(ours.drain_rate(worker, RUNS))
            worker.terminate()
            worker.wait()
            observed = ours.sql("SELECT coalesce(sum(amount), 0) FROM taskflow.histogram_buckets")
            if observed != 2 * RUNS * is_timed:
                raise BenchError(f"the histograms hold {observed:,} values")
    return {
        "with": statistics.mean(timed),
        "without metrics": statistics.mean(untimed),
        "scrape": statistics.mean(scrapes),
    }


def _scrape(ours):
    """Once a drain, which is more often than Prometheus would."""
    with httpx.Client(trust_env=False, verify=False, timeout=30) as client:
        began = time.perf_counter()
        headers = {"Authorization": f"Bearer {ours.token}"}
        client.get(f"{ours.url}/metrics", headers=headers).raise_for_status()
        return (time.perf_counter() - began) * 1000
