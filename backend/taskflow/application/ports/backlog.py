"""The runs that have yet to start, as the relay sees them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from taskflow.domain.routes import Lane, Position


class Head(NamedTuple):
    """The first queued run of a route."""

    route: str
    position: Position
    waited: float


class DeadLetter(NamedTuple):
    run_id: int
    job: str
    queue: str
    attempts: int


class Backlog(Protocol):
    async def release_due(self, limit: int) -> Mapping[Lane, Sequence[int]]:
        """Queue runs whose time has come, or park them if their gate is closed."""

    async def seconds_until_due(self) -> float | None: ...

    async def park(self, job_id: int) -> None:
        """Move a paused job's queued runs behind its gate."""

    async def open_gates(self, limit: int) -> int:
        """Make runs due whose gate has opened, and count them."""

    async def heads(self) -> list[Head]: ...

    async def queued(self, route: str, start: Position, limit: int) -> list[Position]:
        """Queued runs in order, from `start` on."""


class DeadLetterStore(Protocol):
    async def mark_handled(self, ids: Sequence[int]) -> list[DeadLetter]:
        """Returns the ones that nobody had handled yet."""

    async def unhandled(self, older_than: float, limit: int) -> list[int]: ...
