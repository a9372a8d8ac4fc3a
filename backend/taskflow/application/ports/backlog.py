"""The runs that have yet to start, as the relay sees them."""

from typing import NamedTuple, Protocol

from taskflow.application.ports.gates import Moved
from taskflow.domain.routes import Position


class Head(NamedTuple):
    """The first queued run of a route."""

    route: str
    position: Position
    waited: float


class Backlog(Protocol):
    async def release_due(self, limit: int) -> Moved:
        """Queue runs whose time has come, or take them to their first gate."""

    async def seconds_until_due(self) -> float | None:
        """Until a run falls due or a rate token comes back."""

    async def heads(self) -> list[Head]: ...

    async def queued(self, route: str, start: Position, limit: int) -> list[Position]:
        """Queued runs in order, from `start` on."""
