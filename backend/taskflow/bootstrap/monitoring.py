"""What looks at an installation: in a server, or for `taskflow doctor` when there is none."""

from contextlib import aclosing
from importlib.metadata import version

from taskflow.application.doctor import Doctor
from taskflow.application.metrics import Metrics
from taskflow.application.probing import Probing
from taskflow.bootstrap.services import Services, with_addresses
from taskflow.domain.diagnosis import Finding, failure, postgres_away
from taskflow.domain.errors import StartupError, Unavailable
from taskflow.domain.users import LOCAL_ADMIN
from taskflow.infrastructure.postgres import schema
from taskflow.infrastructure.postgres.metric_store import PostgresMetricStore
from taskflow.infrastructure.postgres.vitals import PostgresVitalsReader
from taskflow.runtime.loops import stalled_loops
from taskflow.settings import Settings


def build_probing(services: Services) -> Probing:
    return Probing(services.database.ping, services.transport.ping, stalled_loops)


def build_metrics(services: Services) -> Metrics:
    return Metrics(
        PostgresMetricStore(services.database),
        services.counters,
        services.queue_store,
        services.workers,
        PostgresVitalsReader(services.database),
        build_probing(services),
        version("taskflow-jobs"),
    )


def build_doctor(services: Services) -> Doctor:
    return Doctor(
        build_probing(services),
        PostgresVitalsReader(services.database),
        services.workers,
        services.backlog,
        schema.LATEST,
        services.settings.hostname,
    )


async def examine_stores(settings: Settings) -> list[Finding]:
    try:
        settings = with_addresses(settings)
    except Unavailable as error:
        remedy = "For servers of your own, set TASKFLOW_DATABASE_URL and TASKFLOW_REDIS_URL."
        return [failure("postgres", str(error), remedy)]
    try:
        services = await Services.open(settings)
    except Unavailable as error:
        return [postgres_away(str(error))]
    except StartupError as error:
        cause, _, remedy = str(error).rpartition(": ")
        return [failure("schema", cause or remedy, f"{remedy[:1].upper()}{remedy[1:]}.")]
    async with aclosing(services):
        return (await build_doctor(services).examine(LOCAL_ADMIN)).findings
