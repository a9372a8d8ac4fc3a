"""One system on empty stores: the steps that measures are made of."""

import itertools
import json
import os
import time
from contextlib import contextmanager
from pathlib import Path

from tests.bench.processes import STEP_TIMEOUT, BenchError, output_of, running

ADAPTERS = Path(__file__).parent / "adapters"
# A few parts in a thousand of a drain, and too rare to take CPU from it.
POLL_INTERVAL = 0.01
LOG_TAIL = 4000


class Trials:
    """Hands out trials. A system's schema is installed once, and copied for each."""

    def __init__(self, stores, home):
        self._stores = stores
        self.redis_url = stores.redis_url
        self._home = home
        self._templates = {}

    @contextmanager
    def begin(self, system, **variables):
        if system not in self._templates:
            self._templates[system] = self._create_template(system)
        with self._stores.fresh(self._templates[system]) as database:
            options = self._process_options(system, database.url)
            options["env"] |= variables
            yield Trial(system, database, self._stores.redis, options)

    def _create_template(self, system):
        name = f"{system.name.lower()}_template"
        url = self._stores.create_database(name)
        if command := system.schema_command():
            output_of(command, **self._process_options(system, url))
        return name

    def _process_options(self, system, database_url):
        # The caller's own settings would change what is measured, or where it runs.
        settings = ("TASKFLOW_", "PGQUEUER_", "CELERY_")
        inherited = {key: text for key, text in os.environ.items() if not key.startswith(settings)}
        ours = {
            "BENCH_DATABASE_URL": database_url,
            "BENCH_REDIS_SOCKET": self._stores.redis_socket,
            "BENCH_STAMPS": str(self._home / "stamps"),
            "TASKFLOW_DATABASE_URL": database_url,
            "TASKFLOW_REDIS_URL": self._stores.redis_url,
            "TASKFLOW_HOME": str(self._home / "client"),
        }
        return {"cwd": ADAPTERS, "env": inherited | ours | system.environment.variables}


class Trial:
    def __init__(self, system, database, redis, process_options):
        self.system = system
        self.database = database
        self.redis = redis
        self._options = process_options
        self._stamps = Path(process_options["env"]["BENCH_STAMPS"])
        self._stamps.write_text("")
        self.home = Path(process_options["env"]["TASKFLOW_HOME"])
        self.redis_url = process_options["env"]["TASKFLOW_REDIS_URL"]
        self._logs = itertools.count()

    def drive(self, action, *arguments):
        """Run one of the driver's actions to its end, and return its result."""
        output = self.output_of(self.system.driver_command(action, *arguments))
        return json.loads(output.splitlines()[-1])

    def output_of(self, command):
        return output_of(command, **self._options)

    @contextmanager
    def worker(self, setting):
        with self.process(self.system.worker_command(setting), {}) as (process, _):
            yield process

    @contextmanager
    def process(self, command, variables):
        """Yield it with the path of its output."""
        log = self._stamps.with_name(f"{next(self._logs)}.log")
        options = self._options | {"env": self._options["env"] | variables}
        with (
            log.open("w") as output,
            running(command, stdout=output, stderr=output, **options) as process,
        ):
            try:
                yield process, log
            except BenchError as error:
                tail = log.read_text(errors="replace")[-LOG_TAIL:]
                raise BenchError(f"{error}; the log of a process ends:\n{tail}") from None

    def await_success(self, worker, jobs):
        """Return when the store first showed every job finished, having checked how they ended."""
        deadline = time.monotonic() + STEP_TIMEOUT
        while time.monotonic() < deadline:
            # Read before asking: the answer describes the store as it was when the query began,
            # and in Postgres the last query is slow, as it passes every deleted row.
            asked = time.time()
            if self.system.ledger.finished(self, jobs):
                expect(self.system.ledger.succeeded(self), jobs, "succeeded")
                return asked
            if worker.poll() is not None:
                raise BenchError(f"the worker exited with {worker.returncode}")
            time.sleep(POLL_INTERVAL)
        raise BenchError(f"{jobs:,} jobs did not finish within {STEP_TIMEOUT} s")

    def stamps(self):
        """The (enqueued, started) times that handlers recorded, in seconds; 0 means untimed."""
        lines = self._stamps.read_text().splitlines()
        return [tuple(int(field) / 1e6 for field in line.split()) for line in lines]


def expect(found, jobs, state):
    if found != jobs:
        raise BenchError(f"{jobs:,} jobs were sent, but the store shows {found:,} {state}")
