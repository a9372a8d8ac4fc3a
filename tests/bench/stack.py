"""TaskFlow as its users drive it: a server, a client and workers."""

import re
import time
from contextlib import ExitStack, contextmanager

from taskflow import Client
from taskflow.infrastructure.instances import local_server
from tests.bench.measures import drain
from tests.bench.processes import STEP_TIMEOUT, BenchError
from tests.bench.systems import SYSTEMS

TASKFLOW = SYSTEMS["taskflow"]
COMMAND = TASKFLOW.environment.bin / "taskflow"
_BULK = 5000


class Stack:
    def __init__(self, trial, exits, options):
        self.trial = trial
        self.sql = trial.database.value
        self.last_seeded = 0
        self._exits = exits
        self.server = self.start("listening on", "start", "--no-worker", "--port", "0", *options)
        self.url, self.token = local_server(trial.home)
        self.client = exits.enter_context(Client(self.url, self.token))

    def start(self, ready, *arguments, **variables):
        """Run a `taskflow` command until the stack closes, and wait for it to print `ready`."""
        process, log = self._exits.enter_context(
            self.trial.process([COMMAND, *arguments], variables)
        )
        wait_for_output(process, log, ready)
        return process

    def worker(self, slots, *arguments, **variables):
        options = "--app", "taskflow_adapter:app", "--concurrency", str(slots)
        return self.start("the worker is ready", "worker", *options, *arguments, **variables)

    def define(self, function):
        """One of the adapter's jobs, before any worker has declared it."""
        self.client.jobs.create({"name": function, "handler": f"python:{function}"})

    def fill(self, job, payloads, **options):
        for start in range(0, len(payloads), _BULK):
            self.client.jobs.enqueue_many(job, payloads[start : start + _BULK], **options)

    def drain_rate(self, worker, runs, earlier=0):
        """From the first start until the store shows every run succeeded."""
        finished = self.trial.await_success(worker, earlier + runs)
        first = self.sql(
            "SELECT extract(epoch FROM min(started_at))::float8 FROM taskflow.attempts "
            f"WHERE run_id > {self.last_seeded}"
        )
        return runs / (finished - first)


def wait_for_output(process, log, pattern):
    deadline = time.monotonic() + STEP_TIMEOUT
    while not re.search(pattern, log.read_text()):
        if process.poll() is not None or time.monotonic() > deadline:
            raise BenchError(f"taskflow {process.args[1]} did not start")
        time.sleep(0.01)


@contextmanager
def stack(trials, *server_options):
    with trials.begin(TASKFLOW) as trial, ExitStack() as exits:
        yield Stack(trial, exits, server_options)


def peer_drain(trials, name, settings, backlog=None, **variables):
    """A system's drain rate at the best of these settings."""
    system, rates = SYSTEMS[name], []
    system.environment.ensure()
    for setting in settings:
        with trials.begin(system, **variables) as trial:
            rates.append(drain(trial, setting, backlog or system.backlog)["drain"])
    return max(rates)
