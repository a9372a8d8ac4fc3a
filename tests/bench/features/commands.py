"""Commands that do nothing, beside `xargs`, and the time that the CLI takes to send one."""

import statistics
import subprocess
import time

from tests.bench.stack import COMMAND, stack
from tests.bench.targets import Row

RUNS = 3000
SLOTS = 10
CALLS = 9

ROWS = [
    Row(f"`true` commands, {SLOTS} slots", "commands", "/s", "at least", 0.5, "xargs -P"),
    Row("`taskflow run -- true`", "cli", " ms", "at most", 250),
]


def measure(trials):
    with stack(trials) as ours:
        ours.client.jobs.create({"name": "t", "handler": "command", "config": {"command": "true"}})
        ours.fill("t", [None] * RUNS)
        rate = ours.drain_rate(ours.worker(SLOTS, TASKFLOW_ALLOW_COMMANDS="true"), RUNS)
        send = [COMMAND, "run", "--", "true"]
        calls = [_seconds(ours.trial.output_of, send) for _ in range(CALLS)]
    xargs = ["xargs", "-P", str(SLOTS), "-n", "1", "true"]
    seconds = _seconds(subprocess.run, xargs, input=b"x\n" * RUNS, check=True)
    return {"commands": rate, "xargs -P": RUNS / seconds, "cli": statistics.median(calls) * 1000}


def _seconds(call, *arguments, **options):
    started = time.perf_counter()
    call(*arguments, **options)
    return time.perf_counter() - started
