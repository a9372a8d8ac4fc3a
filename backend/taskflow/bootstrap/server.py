"""What only a server has."""

from datetime import UTC, datetime
from importlib.metadata import version

from taskflow.application.applying import Applying
from taskflow.application.auth import Auth
from taskflow.application.commands import Commands
from taskflow.application.defaults import StoredDefaults
from taskflow.application.exporting import Exporting
from taskflow.application.feed import Feed
from taskflow.application.keys import Keys
from taskflow.application.rate_limits import RateLimits
from taskflow.application.use_cases import UseCases
from taskflow.application.users import Users
from taskflow.application.workers import Workers
from taskflow.bootstrap.alerts import build_alerts
from taskflow.bootstrap.monitoring import build_doctor, build_metrics, build_probing
from taskflow.bootstrap.services import Services
from taskflow.domain.workers import Server
from taskflow.infrastructure.notation import JsonOrYaml
from taskflow.infrastructure.postgres.durations import PostgresDurations
from taskflow.infrastructure.postgres.key_store import PostgresKeyStore
from taskflow.infrastructure.postgres.secret_store import PostgresSecretStore
from taskflow.infrastructure.postgres.user_store import PostgresUserStore
from taskflow.infrastructure.security import Argon2Passwords, JwtTokens


def build_use_cases(services: Services) -> UseCases:

    users, passwords = PostgresUserStore(services.database), Argon2Passwords()
    keys = PostgresKeyStore(services.database)
    rate_limits = RateLimits(
        services.throttle, services.settings.rate_limit, services.settings.anonymous_rate_limit
    )
    auth = Auth(
        users,
        passwords,
        JwtTokens(services.installation.signing_key),
        services.throttle,
        services.installation.setup_token,
        services.settings.token_lifetime,
        keys,
        rate_limits,
        services.audit,
    )
    notation = JsonOrYaml()
    exporting = Exporting(services.job_store, services.queue_store, services.schedules, notation)
    applying = Applying(
        services.job_store,
        PostgresSecretStore(services.database),
        exporting,
        services.jobs,
        services.queues,
        services.schedules,
        notation,
        services.audit,
    )
    return UseCases(
        auth=auth,
        users=Users(users, passwords, services.audit),
        keys=Keys(keys, services.job_store, services.database, services.audit),
        audit=services.audit,
        rate_limits=rate_limits,
        jobs=services.jobs,
        schedules=services.schedules,
        ticking=services.ticking,
        queues=services.queues,
        defaults=StoredDefaults(services.job_store, services.audit),
        exporting=exporting,
        applying=applying,
        secrets=services.secrets,
        enqueuing=services.enqueuing,
        commands=Commands(services.enqueuing, services.jobs, services.queue_store),
        runs=services.runs,
        explaining=services.explaining,
        groups=services.groups,
        replays=services.replays,
        alerts=build_alerts(services),
        feed=Feed(services.transport, auth.authenticate, services.runs),
        workers=Workers(services.workers),
        workflows=services.workflows,
        submitting=services.submitting,
        step_results=services.step_results,
        counters=services.counters,
        server=Server(version("taskflow-jobs"), datetime.now(UTC)),
        durations=PostgresDurations(services.database),
        readiness=build_probing(services).readiness,
        metrics=build_metrics(services),
        doctor=build_doctor(services),
    )
