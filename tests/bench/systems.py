"""The systems compared: how each is installed, started and tuned."""

import json
from dataclasses import dataclass, field

from tests.bench.environments import NodeEnvironment, ProjectEnvironment, PythonEnvironment
from tests.bench.ledgers import ArqLedger, BullMQLedger, CeleryLedger, PostgresLedger

# The one size at which all systems are compared; each is also tried at sizes that suit it.
COMMON_SLOTS = 100
UNLIMITED = 0


@dataclass(frozen=True)
class Setting:
    slots: int
    tuning: dict = field(default_factory=dict, hash=False)

    def __str__(self):
        slots = f"slots {self.slots or 'unlimited'}"
        return ", ".join([slots, *(f"{name} {value}" for name, value in self.tuning.items())])


class System:
    """Subclasses add `package`, `environment`, `ledger` and a `backlog` of a few seconds' work."""

    slots = (COMMON_SLOTS,)
    has_bulk_call = True

    @property
    def name(self):
        return type(self).__name__

    def tunings(self, slots):
        """The tunings worth trying at this size, the quickest to start a lone job first."""
        return [{}]

    def settings(self, sizes):
        return [Setting(slots, tuning) for slots in sizes for tuning in self.tunings(slots)]

    def driver(self):
        return [self.environment.bin / "python", "driver.py", f"{self.name.lower()}_adapter"]

    def driver_command(self, action, *arguments):
        return [*self.driver(), action, *map(json.dumps, arguments)]

    def schema_command(self):
        return None

    def worker_command(self, setting):
        return self.driver_command("work", setting.slots, setting.tuning)


class TaskFlow(System):
    package = "taskflow-jobs"
    environment = ProjectEnvironment()
    ledger = PostgresLedger("taskflow.runs", "taskflow.finished_runs WHERE status = 'succeeded'")
    backlog = 80_000
    slots = (COMMON_SLOTS, 300, 1000, 2000)

    def schema_command(self):
        return [self.environment.bin / "taskflow", "migrate"]

    def worker_command(self, setting):
        options = ["--app", "taskflow_adapter:app", "--concurrency", str(setting.slots)]
        return [self.environment.bin / "taskflow", "worker", *options]


class BullMQ(System):
    package = "bullmq"
    environment = NodeEnvironment("bullmq", "bullmq", "ioredis")
    ledger = BullMQLedger()
    backlog = 30_000
    slots = (COMMON_SLOTS, 300, 1000)

    def driver(self):
        return ["node", "bullmq_driver.cjs"]


class PgQueuer(System):
    package = "pgqueuer"
    environment = PythonEnvironment("pgqueuer", "pgqueuer[asyncpg]")
    ledger = PostgresLedger("pgqueuer", "pgqueuer_log WHERE status = 'successful'")
    backlog = 30_000
    slots = (COMMON_SLOTS, UNLIMITED)

    def tunings(self, slots):
        # Under a limit, half the slots is the largest batch that PgQueuer accepts.
        batches = (100, 500, 2000) if slots == UNLIMITED else (slots // 2,)
        return [{"batch": batch} for batch in batches]

    def schema_command(self):
        return self.driver_command("install")


class Arq(System):
    name = "arq"
    package = "arq"
    environment = PythonEnvironment("arq", "arq", "hiredis")
    ledger = ArqLedger()
    backlog = 4_000
    has_bulk_call = False

    def tunings(self, slots):
        return [{"poll_delay": 0.01}]


class Celery(System):
    package = "celery"
    environment = PythonEnvironment("celery", "celery[redis,gevent]", "hiredis", "urllib3")
    ledger = CeleryLedger()
    backlog = 1_500
    slots = (COMMON_SLOTS, 1)

    def tunings(self, slots):
        return [{"pool": pool} for pool in (("solo",) if slots == 1 else ("threads", "gevent"))]

    def worker_command(self, setting):
        return [
            *(self.environment.bin / "celery", "--app", "celery_adapter", "worker"),
            *("--pool", setting.tuning["pool"], "--concurrency", str(setting.slots)),
            *("--without-gossip", "--without-mingle", "--without-heartbeat"),
        ]


SYSTEMS = {
    system.name.lower(): system for system in (TaskFlow(), BullMQ(), PgQueuer(), Arq(), Celery())
}
