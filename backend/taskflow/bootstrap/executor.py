"""What only an executor has."""

import os
from collections.abc import Mapping, Sequence
from functools import partial

from taskflow.application.alerts.delivering import EMAIL
from taskflow.application.declarations import digest_of
from taskflow.application.ports.handlers import Handler
from taskflow.application.timings import Timings
from taskflow.bootstrap.services import Services
from taskflow.domain.commands import COMMAND
from taskflow.domain.http_calls import HTTP
from taskflow.domain.jobs import Declaration
from taskflow.domain.routes import Abilities
from taskflow.infrastructure.handlers.basic import BASIC_HANDLERS
from taskflow.infrastructure.handlers.command import CommandHandler
from taskflow.infrastructure.handlers.mail import EmailHandler
from taskflow.infrastructure.postgres.metric_store import PostgresMetricStore
from taskflow.infrastructure.process_groups import Reaper
from taskflow.runtime.child import Prepare
from taskflow.runtime.children import ChildPool
from taskflow.runtime.executor import Executor
from taskflow.runtime.executor_service import ExecutorService
from taskflow.runtime.intake import Intake
from taskflow.runtime.ownership import Ownership
from taskflow.runtime.recorder import Recorder


def built_in_handlers(services: Services, reaper: Reaper) -> dict[str, Handler]:
    handlers = {**BASIC_HANDLERS, HTTP: Handler(services.http, trusted=True)}
    settings = services.settings
    email = EmailHandler(
        settings.smtp_url, settings.smtp_from, settings.smtp_starttls, services.installation.id
    )
    handlers[EMAIL] = Handler(email, trusted=True)
    if settings.allow_commands:
        handlers[COMMAND] = Handler(CommandHandler(services.secrets, reaper), trusted=True)
    return handlers


def build_executor(
    services: Services,
    worker_id: int,
    handlers: Mapping[str, Handler],
    declared: Sequence[Declaration],
    prepare_child: Prepare,
    reaper: Reaper,
) -> ExecutorService:
    settings = services.settings
    timings = Timings(PostgresMetricStore(services.database))
    recorder = Recorder(services.execution, services.settling, services.events, timings)
    children = ChildPool(prepare_child, reaper)
    executor = Executor(handlers, settings.concurrency, recorder, children, services.admission)
    enlist = partial(services.executors.enlist, worker_id, os.getpid(), [*map(digest_of, declared)])
    ownership = Ownership(
        executor,
        services.execution,
        services.executors,
        services.catalog,
        recorder,
        enlist,
        services.events,
    )
    abilities = Abilities(handlers, settings.queues, settings.hostname)
    intake = Intake(
        abilities,
        executor,
        ownership,
        recorder,
        services.execution,
        services.backlog,
        services.transport.inbox,
    )
    return ExecutorService(
        executor,
        intake,
        ownership,
        recorder,
        timings,
        children,
        services.executors,
        services.declarations,
        declared,
    )
