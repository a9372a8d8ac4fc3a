"""Alerts: servers keep the rules, and servers and workers check them."""

from taskflow.application.alerts.delivering import Delivering
from taskflow.application.alerts.rules import Alerts
from taskflow.application.alerts.watching import INTERVAL, Watching
from taskflow.bootstrap.services import Services
from taskflow.infrastructure.postgres.alert_evidence import PostgresEvidence
from taskflow.infrastructure.postgres.alert_store import PostgresAlertRules, PostgresIncidents
from taskflow.runtime.dead_letters import DeadLetterConsumer
from taskflow.runtime.loops import Loop


def build_alerts(services: Services) -> Alerts:
    return Alerts(
        PostgresAlertRules(services.database),
        PostgresIncidents(services.database),
        services.job_store,
        build_watching(services),
        _delivering(services),
        services.results,
        services.database,
        services.audit,
    )


def build_watching(services: Services) -> Watching:
    return Watching(
        PostgresAlertRules(services.database),
        PostgresIncidents(services.database),
        PostgresEvidence(services.database),
        services.groups,
        services.counters,
        services.queue_store,
        _delivering(services),
        services.database,
    )


def alert_loops(services: Services) -> list[Loop]:
    """With the DLQ's consumer, which feeds them."""
    watching, inbox = build_watching(services), services.transport.dead_letter_inbox
    return [
        *DeadLetterConsumer(watching, services.dead_letters, inbox).loops(),
        Loop("alerts", watching.check_next, INTERVAL),
    ]


def _delivering(services: Services) -> Delivering:
    return Delivering(services.jobs, services.catalog, services.enqueuing)
