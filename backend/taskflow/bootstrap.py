"""The composition root: the one place that knows which adapter stands behind each port."""

import os
from collections.abc import Awaitable, Callable, Mapping, Sequence
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version

import msgspec

from taskflow.application.admission import Admission
from taskflow.application.aftermath import Aftermath
from taskflow.application.applying import Applying
from taskflow.application.auth import Auth
from taskflow.application.catalog import Catalog
from taskflow.application.commands import Commands
from taskflow.application.dead_letters import DeadLetterGroups
from taskflow.application.declarations import Declarations, digest_of
from taskflow.application.defaults import StoredDefaults
from taskflow.application.dispatcher import Dispatcher
from taskflow.application.enqueuing import Enqueuing
from taskflow.application.events import Events
from taskflow.application.explaining import Explaining
from taskflow.application.exporting import Exporting
from taskflow.application.feed import Feed
from taskflow.application.inserting import Inserting
from taskflow.application.jobs import Jobs
from taskflow.application.merging import Merging
from taskflow.application.ports.handlers import Handler
from taskflow.application.queues import Queues
from taskflow.application.recovery import Recovery
from taskflow.application.replays import Replays
from taskflow.application.results import Results
from taskflow.application.runs import Runs
from taskflow.application.schedules import Schedules
from taskflow.application.secrets import Secrets
from taskflow.application.settling import Settling
from taskflow.application.ticking import Ticking
from taskflow.application.use_cases import UseCases
from taskflow.application.users import Users
from taskflow.application.workers import Workers
from taskflow.domain.commands import COMMAND
from taskflow.domain.errors import Unavailable
from taskflow.domain.http_calls import HTTP
from taskflow.domain.jobs import Declaration
from taskflow.domain.routes import Abilities
from taskflow.domain.workers import Readiness, Server, WorkerProfile
from taskflow.infrastructure.cipher import AesCipher
from taskflow.infrastructure.embedded.home import attach
from taskflow.infrastructure.handlers.basic import BASIC_HANDLERS
from taskflow.infrastructure.handlers.command import CommandHandler
from taskflow.infrastructure.handlers.http import HttpHandler
from taskflow.infrastructure.postgres import schema
from taskflow.infrastructure.postgres.backlog import PostgresBacklog
from taskflow.infrastructure.postgres.borrowing import PostgresBorrowing
from taskflow.infrastructure.postgres.counters import PostgresCounters
from taskflow.infrastructure.postgres.database import Database
from taskflow.infrastructure.postgres.dead_letters import PostgresDeadLetters
from taskflow.infrastructure.postgres.durations import PostgresDurations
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
from taskflow.infrastructure.postgres.user_store import PostgresThrottle, PostgresUserStore
from taskflow.infrastructure.postgres.worker_store import PostgresExecutorStore, PostgresWorkerStore
from taskflow.infrastructure.process_groups import Reaper
from taskflow.infrastructure.redis.transport import RedisTransport
from taskflow.runtime.child import Prepare
from taskflow.runtime.children import ChildPool
from taskflow.runtime.dead_letters import DeadLetterConsumer
from taskflow.runtime.executor import Executor
from taskflow.runtime.executor_process import ExecutorProcess
from taskflow.runtime.executor_service import ExecutorService
from taskflow.runtime.intake import Intake
from taskflow.runtime.loops import Loop
from taskflow.runtime.maintenance import maintenance_loops
from taskflow.runtime.ownership import Ownership
from taskflow.runtime.recorder import Recorder
from taskflow.runtime.relay import Relay
from taskflow.runtime.sampler import Sampler
from taskflow.runtime.scheduler import Scheduler
from taskflow.runtime.supervisor import Supervisor
from taskflow.runtime.worker_log import WorkerLog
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
    """What every process has. Servers, supervisors and executors each add their own parts."""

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
        self._lease_database = open_database(settings, size=1, timeout=max(settings.lease / 4, 1))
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
        aftermath = Aftermath(self.catalog, self.enqueuing, self.admission)
        self.runs = Runs(
            self.reader,
            PostgresRunControl(database),
            database,
            self.catalog,
            aftermath,
            merging,
            self.dispatcher,
            self.events,
        )
        self.results = Results(self.reader)
        self.explaining = Explaining(
            PostgresStandings(database),
            self.results,
            self.job_store,
            self.queue_store,
            self.workers,
            steps=None,
        )
        self.groups = DeadLetterGroups(self.dead_letters)
        self.replay_store = PostgresReplayStore(database)
        self.replays = Replays(
            self.replay_store, self.groups, self.job_store, self.runs, database, self.dispatcher
        )
        self.schedules = Schedules(
            self.schedule_store,
            self.ledger,
            self.job_store,
            database,
            self.admission,
            self.dispatcher,
            self.events,
        )
        self.jobs = Jobs(
            self.job_store, self.queue_store, self.runs, self.admission, self.schedules, self.events
        )
        self.ticking = Ticking(
            self.schedule_store,
            self.ledger,
            database,
            self.catalog,
            self.enqueuing,
            self.jobs,
            self.runs,
        )
        self.queues = Queues(
            self.queue_store, self.job_store, self.counters, self.runs, self.admission, self.events
        )
        self.secrets = Secrets(
            PostgresSecretStore(database),
            self.job_store,
            AesCipher(settings.secret_key, settings.home),
            installation.callback_secret,
        )
        self._http = HttpHandler(settings.http_allow, self.secrets, installation.id)
        self.declarations = Declarations(self.job_store, self.jobs, self.schedules, self.executors)
        self.settling = Settling(
            self.execution, database, self.catalog, aftermath, self.dispatcher, self.events
        )
        self.recovery = Recovery(
            self.workers, self.executors, self.execution, self.catalog, self.settling
        )
        self.relay = Relay(
            self.backlog, self.dead_letters, self.transport, self.dispatcher, self.admission
        )

    async def aclose(self) -> None:
        await self._http.aclose()
        await self.results.close()
        await self.counters.close()
        await self._borrowing.close()
        await self.admission.flush()
        await self.dispatcher.flush()
        await self.events.close()
        await self.transport.close()
        await self._lease_database.close()
        await self.database.close()

    def background_loops(self) -> list[Loop]:
        return [
            *self.relay.loops(),
            *Scheduler(self.schedule_store, self.ledger, self.ticking, self.transport).loops(),
            Loop("expiry", self.runs.expire, 1),
            Loop("exclusive keys", self.exclusive_keys.prune, 600),
            Loop("stalled sessions", self.database.end_stalled_sessions, 5),
            *DeadLetterConsumer(self.groups, self.transport.inbox).loops(),
            Loop("replays", self.replays.advance, 1),
            Loop("old replays", self.replay_store.prune, 600),
            *maintenance_loops(
                self.recovery, self.counters, self.writer, self.workers, self.throttle
            ),
        ]

    def use_cases(self) -> UseCases:
        # Only a server needs these libraries.
        from taskflow.infrastructure.notation import JsonOrYaml
        from taskflow.infrastructure.security import Argon2Passwords, JwtTokens

        users, passwords = PostgresUserStore(self.database), Argon2Passwords()
        auth = Auth(
            users,
            passwords,
            JwtTokens(self.installation.signing_key),
            self.throttle,
            self.installation.setup_token,
            self.settings.token_lifetime,
        )
        notation = JsonOrYaml()
        exporting = Exporting(self.job_store, self.queue_store, self.schedules, notation)
        applying = Applying(
            self.job_store,
            PostgresSecretStore(self.database),
            exporting,
            self.jobs,
            self.queues,
            self.schedules,
            notation,
        )
        return UseCases(
            auth=auth,
            users=Users(users, passwords),
            jobs=self.jobs,
            schedules=self.schedules,
            ticking=self.ticking,
            queues=self.queues,
            defaults=StoredDefaults(self.job_store),
            exporting=exporting,
            applying=applying,
            secrets=self.secrets,
            enqueuing=self.enqueuing,
            commands=Commands(self.enqueuing, self.jobs, self.queue_store),
            runs=self.runs,
            results=self.results,
            explaining=self.explaining,
            groups=self.groups,
            replays=self.replays,
            feed=Feed(self.transport, auth.authenticate),
            workers=Workers(self.workers),
            counters=self.counters,
            server=Server(version("taskflow-jobs"), datetime.now(UTC)),
            durations=PostgresDurations(self.database),
            readiness=self._readiness,
        )

    def supervisor(self, spawn: Callable[[int], Awaitable[ExecutorProcess]]) -> Supervisor:
        settings = self.settings
        profile = WorkerProfile(
            name=f"{settings.hostname}:{os.getpid()}",
            host=settings.hostname,
            pid=os.getpid(),
            queues=settings.queues,
            concurrency=settings.concurrency * settings.processes,
            lease_ms=round(settings.lease * 1000),
        )
        leases = PostgresWorkerStore(self._lease_database)
        log = WorkerLog(self.workers)
        return Supervisor(
            profile,
            leases,
            self.recovery,
            log,
            Sampler(self.workers),
            spawn,
            settings.processes,
            settings.drain_time,
            self.events,
        )

    def built_in_handlers(self, reaper: Reaper) -> dict[str, Handler]:
        handlers = {**BASIC_HANDLERS, HTTP: Handler(self._http, trusted=True)}
        if self.settings.allow_commands:
            handlers[COMMAND] = Handler(CommandHandler(self.secrets, reaper), trusted=True)
        return handlers

    def executor_service(
        self,
        worker_id: int,
        handlers: Mapping[str, Handler],
        declared: Sequence[Declaration],
        prepare_child: Prepare,
        reaper: Reaper,
    ) -> ExecutorService:
        settings = self.settings
        recorder = Recorder(self.execution, self.settling, self.events)
        children = ChildPool(prepare_child, reaper)
        executor = Executor(handlers, settings.concurrency, recorder, children, self.admission)
        enlist = partial(self.executors.enlist, worker_id, os.getpid(), [*map(digest_of, declared)])
        ownership = Ownership(
            executor, self.execution, self.executors, self.catalog, recorder, enlist, self.events
        )
        abilities = Abilities(handlers, settings.queues, settings.hostname)
        intake = Intake(
            abilities,
            executor,
            ownership,
            recorder,
            self.execution,
            self.backlog,
            self.transport.inbox,
        )
        return ExecutorService(
            executor,
            intake,
            ownership,
            recorder,
            children,
            self.executors,
            self.declarations,
            declared,
        )

    async def _readiness(self) -> Readiness:
        return Readiness(await _answers(self.database.ping), await _answers(self.transport.ping))


async def _answers(ping: Callable[[], Awaitable[None]]) -> bool:
    try:
        await ping()
    except Unavailable:
        return False
    return True
