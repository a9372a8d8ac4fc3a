"""What every process has, an application that only enqueues included."""

import msgspec

from taskflow.application.admission import Admission
from taskflow.application.aftermath import Aftermath
from taskflow.application.audit import Audit
from taskflow.application.catalog import Catalog
from taskflow.application.dead_letters import DeadLetterGroups
from taskflow.application.declarations import Declarations
from taskflow.application.dispatcher import Dispatcher
from taskflow.application.enqueuing import Enqueuing
from taskflow.application.events import Events
from taskflow.application.explaining import Explaining
from taskflow.application.inserting import Inserting
from taskflow.application.intervening import Intervening
from taskflow.application.jobs import Jobs
from taskflow.application.merging import Merging
from taskflow.application.progression import Progression
from taskflow.application.queues import Queues
from taskflow.application.recovery import Recovery
from taskflow.application.replays import Replays
from taskflow.application.results import Results
from taskflow.application.runs import Runs
from taskflow.application.schedules import Schedules
from taskflow.application.secrets import Secrets
from taskflow.application.settling import Settling
from taskflow.application.step_results import StepResults
from taskflow.application.submitting import Submitting
from taskflow.application.ticking import Ticking
from taskflow.application.workflows import Workflows
from taskflow.domain.errors import Unavailable
from taskflow.infrastructure.cipher import AesCipher
from taskflow.infrastructure.embedded.home import attach
from taskflow.infrastructure.handlers.http import HttpHandler
from taskflow.infrastructure.postgres import schema
from taskflow.infrastructure.postgres.alert_evidence import PostgresEvidence
from taskflow.infrastructure.postgres.audit_store import PostgresAuditStore
from taskflow.infrastructure.postgres.backlog import PostgresBacklog
from taskflow.infrastructure.postgres.borrowing import PostgresBorrowing
from taskflow.infrastructure.postgres.counters import PostgresCounters
from taskflow.infrastructure.postgres.database import Database
from taskflow.infrastructure.postgres.dead_letters import PostgresDeadLetters
from taskflow.infrastructure.postgres.exclusive_keys import PostgresExclusiveKeys
from taskflow.infrastructure.postgres.execution_store import PostgresExecutionStore
from taskflow.infrastructure.postgres.gates import PostgresGates
from taskflow.infrastructure.postgres.job_store import PostgresJobStore
from taskflow.infrastructure.postgres.ledger import PostgresLedger
from taskflow.infrastructure.postgres.queue_store import PostgresQueueStore
from taskflow.infrastructure.postgres.replay_store import PostgresReplayStore
from taskflow.infrastructure.postgres.run_control import PostgresRunControl
from taskflow.infrastructure.postgres.run_reader import PostgresRunReader
from taskflow.infrastructure.postgres.run_writer import PostgresRunWriter
from taskflow.infrastructure.postgres.schedule_store import PostgresScheduleStore
from taskflow.infrastructure.postgres.secret_store import PostgresSecretStore
from taskflow.infrastructure.postgres.standings import PostgresStandings
from taskflow.infrastructure.postgres.user_store import PostgresThrottle
from taskflow.infrastructure.postgres.worker_store import PostgresExecutorStore, PostgresWorkerStore
from taskflow.infrastructure.postgres.workflow_reader import PostgresWorkflowReader
from taskflow.infrastructure.postgres.workflow_store import PostgresWorkflowStore
from taskflow.infrastructure.redis.transport import RedisTransport
from taskflow.runtime.relay import Relay
from taskflow.settings import Settings


def with_addresses(settings: Settings) -> Settings:
    """Fill in the URLs that are not set from the running embedded servers."""
    if settings.database_url and settings.redis_url:
        return settings
    embedded = attach(settings.home)
    database_url = settings.database_url or embedded.database_url
    redis_url = settings.redis_url or embedded.redis_url
    if not (database_url and redis_url):
        missing = "TASKFLOW_REDIS_URL" if database_url else "TASKFLOW_DATABASE_URL"
        raise Unavailable(f"set {missing} as it is set for `taskflow start`")
    return msgspec.structs.replace(settings, database_url=database_url, redis_url=redis_url)


def open_database(settings: Settings, *, size: int = 8, timeout: float | None = None) -> Database:
    return Database(
        settings.database_url or "",
        timeout=timeout or settings.database_timeout,
        pgbouncer=settings.pgbouncer,
        size=size,
    )


async def migrate_database(settings: Settings) -> bool:
    database = open_database(settings if settings.database_url else with_addresses(settings))
    try:
        return await schema.migrate(database)
    finally:
        await database.close()


class Services:
    @classmethod
    async def open(cls, settings: Settings, *, migrate: bool = False) -> "Services":
        settings = with_addresses(settings)
        database = open_database(settings)
        try:
            if migrate:
                await schema.migrate(database)
            return cls(settings, database, await schema.read_installation(database))
        except BaseException:
            await database.close()
            raise

    def __init__(
        self, settings: Settings, database: Database, installation: schema.Installation
    ) -> None:
        self.settings = settings
        self.installation = installation
        self.database = database
        # Heartbeats never wait for a connection, and give up in time to try again.
        self.lease_database = open_database(settings, size=1, timeout=max(settings.lease / 4, 1))
        self.transport = RedisTransport(settings.redis_url or "", installation.id)

        self.job_store = PostgresJobStore(database)
        self.queue_store = PostgresQueueStore(database)
        self.schedule_store = PostgresScheduleStore(database)
        self.ledger = PostgresLedger(database)
        self.writer = PostgresRunWriter(database)
        self.reader = PostgresRunReader(database)
        self.execution = PostgresExecutionStore(database)
        self.backlog = PostgresBacklog(database)
        self.dead_letters = PostgresDeadLetters(database)
        self.workers = PostgresWorkerStore(database)
        self.executors = PostgresExecutorStore(database)
        self.counters = PostgresCounters(database)
        self.throttle = PostgresThrottle(database)

        self.audit = Audit(PostgresAuditStore(database))
        self.results = Results(self.reader)
        self.events = Events(self.transport, database)
        self.dispatcher = Dispatcher(self.transport)
        self.catalog = Catalog(self.job_store, self.queue_store)
        self.admission = Admission(PostgresGates(database), database, self.dispatcher, self.events)
        self.exclusive_keys = PostgresExclusiveKeys(database)
        self._borrowing = PostgresBorrowing(database, installation.id)
        merging = Merging(self.exclusive_keys, self.writer)
        inserting = Inserting(
            self.writer,
            merging,
            database,
            self._borrowing,
            self.dispatcher,
            self.admission,
            self.events,
        )
        self.enqueuing = Enqueuing(self.catalog, inserting, self.job_store, self.queue_store)
        control, workflows = PostgresRunControl(database), PostgresWorkflowStore(database)
        progression = Progression(
            workflows, control, database, self.admission, self.dispatcher, self.events
        )
        aftermath = Aftermath(self.catalog, self.enqueuing, self.admission, progression)
        self.intervening = Intervening(
            control,
            database,
            self.catalog,
            aftermath,
            merging,
            self.dispatcher,
            self.events,
            progression,
        )
        self.runs = Runs(
            self.reader,
            control,
            database,
            self.catalog,
            self.intervening,
            progression,
            self.results,
            self.audit,
        )
        self.submitting = Submitting(workflows, self.catalog, self.enqueuing, inserting)
        self.workflows = Workflows(
            workflows,
            PostgresWorkflowReader(database),
            database,
            self.reader,
            self.runs,
            self.intervening,
            self.audit,
        )
        self.step_results = StepResults(workflows, self.reader, self.runs)
        self.explaining = Explaining(
            PostgresStandings(database),
            self.results,
            self.job_store,
            self.queue_store,
            self.workers,
            steps=self.workflows,
        )
        self.groups = DeadLetterGroups(self.dead_letters)
        self.replay_store = PostgresReplayStore(database)
        self.replays = Replays(
            self.replay_store,
            self.groups,
            self.job_store,
            self.runs,
            database,
            self.dispatcher,
            self.audit,
        )
        self.schedules = Schedules(
            self.schedule_store,
            self.ledger,
            self.job_store,
            database,
            self.admission,
            self.dispatcher,
            self.events,
            self.audit,
        )
        self.jobs = Jobs(
            self.job_store,
            self.queue_store,
            self.runs,
            self.admission,
            self.schedules,
            self.events,
            self.audit,
        )
        self.ticking = Ticking(
            self.schedule_store,
            self.ledger,
            database,
            self.catalog,
            self.enqueuing,
            self.jobs,
            self.runs,
            PostgresEvidence(database),
        )
        self.queues = Queues(
            self.queue_store,
            self.job_store,
            self.counters,
            self.runs,
            self.admission,
            self.events,
            self.audit,
        )
        self.secrets = Secrets(
            PostgresSecretStore(database),
            self.job_store,
            AesCipher(settings.secret_key, settings.home),
            installation.callback_secret,
            self.audit,
        )
        self.http = HttpHandler(settings.http_allow, self.secrets, installation.id)
        self.declarations = Declarations(self.job_store, self.jobs, self.schedules, self.executors)
        self.settling = Settling(
            self.execution, database, self.catalog, aftermath, self.dispatcher, self.events
        )
        self.recovery = Recovery(
            self.workers, self.executors, self.execution, self.catalog, self.settling
        )
        self.relay = Relay(self.backlog, self.transport, self.dispatcher, self.admission)

    async def aclose(self) -> None:
        await self.http.aclose()
        await self.results.close()
        await self.counters.close()
        await self._borrowing.close()
        await self.admission.flush()
        await self.dispatcher.flush()
        await self.events.close()
        await self.transport.close()
        await self.lease_database.close()
        await self.database.close()
