"""Who is alive."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple, Protocol

from taskflow.application.ports.execution import Ticket
from taskflow.domain.workers import (
    Worker,
    WorkerLine,
    WorkerProfile,
    WorkerRun,
    WorkerSample,
    WorkerStatus,
)

KEPT_LINES = 1000
# In seconds. A sample lists every process of the machine, which an idle worker must hardly feel.
SAMPLE_INTERVAL = 15


class NewWorkerLine(NamedTuple):
    number: int
    at: float
    level: str
    message: str


class ServerClock(NamedTuple):
    now: datetime
    started_at: datetime
    all_alive: bool
    """No lease is out, and no executor has been left behind."""


class WorkerStore(Protocol):
    async def register(self, profile: WorkerProfile) -> int: ...

    async def heartbeat(
        self, worker_id: int, status: WorkerStatus, handlers: Sequence[str], running: int
    ) -> None: ...

    async def page(self, before: int | None, limit: int) -> list[Worker]:
        """Live and recent workers, newest first."""

    async def live(self) -> list[Worker]: ...

    async def find(self, id_or_name: int | str) -> Worker | None: ...

    async def append_log(self, worker_id: int, lines: Sequence[NewWorkerLine]) -> None:
        """Safe to repeat. Only the last `KEPT_LINES` stay."""

    async def last_lines(self, worker_id: int, limit: int) -> list[WorkerLine]: ...

    async def lines_after(self, worker_id: int, number: int, limit: int) -> list[WorkerLine]: ...

    async def add_sample(self, worker_id: int, cpu_percent: float, memory_bytes: int) -> None:
        """Only a day's worth stays."""

    async def samples(self, worker_id: int | None, seconds: int, step: int) -> list[WorkerSample]:
        """Of one worker or of the live ones, oldest first: each step's mean CPU and most memory."""

    async def current_runs(self, worker_id: int) -> list[WorkerRun]:
        """The longest-running first."""

    async def clock(self) -> ServerClock: ...

    async def expire_leases(self, since: datetime, until: datetime) -> list[str]:
        """Retire workers that were silent for a whole lease in that time. Returns their names."""

    async def prune(self) -> None: ...


class ExecutorStore(Protocol):
    async def enlist(self, worker_id: int, pid: int, declarations: Sequence[str]) -> Ticket | None:
        """None while the worker counts as lost."""

    async def is_live(self, ticket: Ticket) -> bool: ...

    async def fence(self, executor_id: int) -> Ticket | None:
        """Wait out any claim in flight and refuse late ones. None if the executor is retired."""

    async def withdraw_declarations(self, executor_id: int) -> None: ...

    async def is_declared(self, digest: str) -> bool:
        """Whether a live executor runs the code that made this declaration."""

    async def of_process(self, worker_id: int, pid: int) -> list[int]: ...

    async def retired(self) -> list[int]:
        """The executors of lost workers."""

    async def forget(self, executor_id: int) -> None: ...
