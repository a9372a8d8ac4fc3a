"""How fully several workers' slots are used, and how soon a server is ready."""

import time

from tests.bench.stack import COMMAND, TASKFLOW, stack, wait_for_output
from tests.bench.targets import Row

SLOTS = 50
RUN_MS = 50
SECONDS = 4
FLEETS = (1, 2, 4)

ROWS = [
    *(
        Row(
            f"{RUN_MS} ms runs on {size} x {SLOTS} slots, of the ideal rate",
            str(size),
            "%",
            "at least",
            90,
        )
        for size in FLEETS
    ),
    Row("Warm `taskflow start`, until it is ready", "start", " s", "at most", 2),
]


def measure(trials):
    return {**{str(size): _use(trials, size) for size in FLEETS}, "start": _warm_start(trials)}


def _use(trials, size):
    ideal = size * SLOTS * 1000 // RUN_MS
    with stack(trials) as ours:
        ours.client.jobs.create({"name": "nap", "handler": "slow"})
        ours.client.jobs.pause("nap")
        ours.fill("nap", [{"ms": RUN_MS}] * (ideal * SECONDS))
        workers = [ours.worker(SLOTS) for _ in range(size)]
        ours.client.jobs.resume("nap")
        return ours.drain_rate(workers[0], ideal * SECONDS) / ideal * 100


def _warm_start(trials):
    """On embedded servers of its own, which it has to start too."""
    with trials.begin(TASKFLOW, TASKFLOW_DATABASE_URL="", TASKFLOW_REDIS_URL="") as trial:
        home = {"TASKFLOW_HOME": str(trial.home.with_name("embedded"))}
        command = [COMMAND, "start", "--port", "0", "--app", "taskflow_adapter:app"]
        for _ in ("cold", "warm"):
            began = time.perf_counter()
            with trial.process(command, home) as (process, log):
                wait_for_output(process, log, "listening on")
                seconds = time.perf_counter() - began
    return seconds
