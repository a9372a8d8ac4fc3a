"""The runs that have yet to start, as the relay sees them."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from taskflow.application.ports.gates import Moved
from taskflow.domain.routes import Position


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
    async def release_due(self, limit: int) -> Moved:
        """Queue runs whose time has come, or take them to their first gate."""

    async def seconds_until_due(self) -> float | None:
        """Until a run falls due or a rate token comes back."""

    async def heads(self) -> list[Head]: ...

    async def queued(self, route: str, start: Position, limit: int) -> list[Position]:
        """Queued runs in order, from `start` on."""


class DeadLetterStore(Protocol):
    async def mark_handled(self, ids: Sequence[int]) -> list[DeadLetter]:
        """Returns the ones that nobody had handled yet."""

    async def unhandled(self, older_than: float, limit: int) -> list[int]: ...
