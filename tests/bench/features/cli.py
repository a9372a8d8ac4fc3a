"""Whole commands, start-up included, on an installation with many jobs, queues and runs."""

import json
import sys
import time

from tests.bench.features.pages import seed
from tests.bench.stack import COMMAND, stack
from tests.bench.targets import Row

JOBS = 2000
QUEUES = 200
FINISHED = 1_000_000
QUEUED = 200_000
LINES = 100_000

# In this order, since some make what later ones read. `job-1` has a twentieth of the seeded runs.
COMMANDS = {
    f"`apply`, {JOBS:,} new jobs with schedules in {QUEUES} queues": "apply {folder}/jobs.json",
    "`export`, as YAML": "export -o {folder}/jobs.yaml",
    "`apply` of that, which changes nothing": "apply {folder}/jobs.yaml",
    "`status`": "status",
    "`jobs list`": "jobs list",
    "`schedules list`": "schedules list",
    "`queues list`": "queues list",
    "`runs list`": "runs list",
    "`dlq groups`": "dlq groups",
    "`enqueue`": "enqueue job-1",
    "`why`, for the last in a backlog": f"why {FINISHED + QUEUED}",
    f"`runs export`, {(FINISHED + QUEUED) // 20:,} runs": "runs export --job job-1",
    f"`jobs pause`, with {QUEUED // 20:,} queued": "jobs pause job-1",
    "`jobs resume`, the same": "jobs resume job-1",
    "`runs cancel`, the same": "runs cancel --job job-1 --yes",
    "`runs retry`, the same": "runs retry --job job-1 --status cancelled",
    f"`run --wait`, printing {LINES:,} lines": f"run --queue here --wait -- seq {LINES}",
}

ROWS = [Row(name, name, " ms") for name in COMMANDS]


def measure(trials):
    with stack(trials) as ours:
        seed(ours, FINISHED, QUEUED)
        ours.worker(1, "--queues", "here", TASKFLOW_ALLOW_COMMANDS="true")
        folder = ours.trial.home
        jobs = [
            {
                "name": f"filed-{number}",
                "handler": "noop",
                "queue": f"filed-{number % QUEUES}",
                "schedule": {"cron": f"{number % 60} 0 29 2 *"},
            }
            for number in range(JOBS)
        ]
        (folder / "jobs.json").write_text(json.dumps({"version": 1, "jobs": jobs}))
        return {name: _time(ours, line, folder) for name, line in COMMANDS.items()}


def _time(ours, line, folder):
    began = time.perf_counter()
    ours.trial.output_of([COMMAND, *(word.format(folder=folder) for word in line.split())])
    took = (time.perf_counter() - began) * 1000
    print(f"{took:7.0f} ms  {line}", file=sys.stderr)
    return took
