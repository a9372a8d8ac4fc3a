"""HTTP runs against a local mock, beside Celery tasks that make the same call."""

import subprocess
import sys

from tests.bench.processes import running
from tests.bench.stack import peer_drain, stack
from tests.bench.systems import COMMON_SLOTS, SYSTEMS
from tests.bench.targets import Row
from tests.bench.trial import ADAPTERS

RUNS = 6000

ROWS = [Row(f"HTTP runs, {COMMON_SLOTS} slots", "http", "/s", "at least", 2, "Celery")]


def measure(trials):
    with running([sys.executable, ADAPTERS / "mock_endpoint.py"], stdout=subprocess.PIPE) as mock:
        url = f"http://127.0.0.1:{mock.stdout.readline().strip()}/hook"
        with stack(trials) as ours:
            ours.client.jobs.create({"name": "hook", "handler": "http", "config": {"url": url}})
            ours.fill("hook", [{"n": 0}] * RUNS)
            worker = ours.worker(COMMON_SLOTS, TASKFLOW_HTTP_ALLOW="127.0.0.1")
            rate = ours.drain_rate(worker, RUNS)
        settings = SYSTEMS["celery"].settings([COMMON_SLOTS])
        return {"http": rate, "Celery": peer_drain(trials, "celery", settings, BENCH_ENDPOINT=url)}
