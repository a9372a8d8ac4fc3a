"""A worker is a supervisor and its executors."""

from datetime import datetime
from typing import Literal, TypeAlias

from taskflow.domain.documents import View

WorkerStatus: TypeAlias = Literal["online", "draining", "stopped", "lost"]
LIVE = ("online", "draining")


class WorkerProfile(View, kw_only=True):
    name: str
    host: str
    pid: int
    queues: list[str]
    """Empty means every queue."""
    concurrency: int
    lease_ms: int


class Worker(WorkerProfile, kw_only=True):
    id: str
    status: WorkerStatus
    handlers: list[str]
    running: int
    started_at: datetime
    heartbeat_at: datetime
    cpu_percent: float | None
    """As of its last sample."""
    memory_bytes: int | None


class WorkerSample(View):
    """What all of a worker's processes used."""

    worker_id: str
    at: datetime
    cpu_percent: float
    """100 is one whole core."""
    memory_bytes: int
    """Resident."""


class WorkerRun(View):
    """A run that a worker is executing."""

    id: str
    job: str
    queue: str
    attempt: int
    started_at: datetime


class WorkerLine(View):
    """A line of a worker's own log."""

    id: str
    at: datetime
    level: str
    message: str


class Readiness(View):
    """Runs go on without Redis, so only Postgres decides whether a server is ready."""

    postgres: bool
    redis: bool


class Server(View):
    """The process that answered."""

    version: str
    started_at: datetime
