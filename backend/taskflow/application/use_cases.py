"""Everything that a network interface may call."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from taskflow.application.alerts.rules import Alerts
from taskflow.application.applying import Applying
from taskflow.application.audit import Audit
from taskflow.application.auth import Auth
from taskflow.application.commands import Commands
from taskflow.application.dead_letters import DeadLetterGroups
from taskflow.application.defaults import StoredDefaults
from taskflow.application.doctor import Doctor
from taskflow.application.enqueuing import Enqueuing
from taskflow.application.explaining import Explaining
from taskflow.application.exporting import Exporting
from taskflow.application.feed import Feed
from taskflow.application.jobs import Jobs
from taskflow.application.keys import Keys
from taskflow.application.metrics import Metrics
from taskflow.application.ports.durations import Durations
from taskflow.application.ports.runs import Counters
from taskflow.application.queues import Queues
from taskflow.application.rate_limits import RateLimits
from taskflow.application.replays import Replays
from taskflow.application.runs import Runs
from taskflow.application.schedules import Schedules
from taskflow.application.secrets import Secrets
from taskflow.application.step_results import StepResults
from taskflow.application.submitting import Submitting
from taskflow.application.ticking import Ticking
from taskflow.application.users import Users
from taskflow.application.workers import Workers
from taskflow.application.workflows import Workflows
from taskflow.domain.workers import Readiness, Server


@dataclass(frozen=True)
class UseCases:
    auth: Auth
    users: Users
    keys: Keys
    audit: Audit
    rate_limits: RateLimits
    jobs: Jobs
    schedules: Schedules
    ticking: Ticking
    queues: Queues
    defaults: StoredDefaults
    exporting: Exporting
    applying: Applying
    secrets: Secrets
    enqueuing: Enqueuing
    commands: Commands
    runs: Runs
    explaining: Explaining
    groups: DeadLetterGroups
    replays: Replays
    alerts: Alerts
    feed: Feed
    workers: Workers
    metrics: Metrics
    doctor: Doctor
    workflows: Workflows
    submitting: Submitting
    step_results: StepResults
    # Every role may read these, so they need no use case of their own.
    counters: Counters
    server: Server
    durations: Durations
    readiness: Callable[[], Awaitable[Readiness]]
