"""What only a worker's supervisor has."""

import os
from collections.abc import Awaitable, Callable

from taskflow.bootstrap.services import Services
from taskflow.domain.workers import WorkerProfile
from taskflow.infrastructure.health_reports import HealthFile
from taskflow.infrastructure.postgres.worker_store import PostgresWorkerStore
from taskflow.runtime.executor_process import ExecutorProcess
from taskflow.runtime.sampler import Sampler
from taskflow.runtime.supervisor import Supervisor
from taskflow.runtime.worker_log import WorkerLog


def build_supervisor(
    services: Services, spawn: Callable[[int], Awaitable[ExecutorProcess]]
) -> Supervisor:
    settings = services.settings
    profile = WorkerProfile(
        name=f"{settings.hostname}:{os.getpid()}",
        host=settings.hostname,
        pid=os.getpid(),
        queues=settings.queues,
        concurrency=settings.concurrency * settings.processes,
        lease_ms=round(settings.lease * 1000),
    )
    leases = PostgresWorkerStore(services.lease_database)
    log = WorkerLog(services.workers)
    return Supervisor(
        profile,
        leases,
        services.recovery,
        log,
        Sampler(services.workers),
        spawn,
        settings.processes,
        settings.drain_time,
        services.events,
        HealthFile(settings.home),
    )
