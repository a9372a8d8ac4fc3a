"""A route groups the runs that the same workers can execute."""

from collections.abc import Collection
from typing import NamedTuple

from taskflow.domain.jobs import SYSTEM_QUEUE


def route_of(queue: str, handler: str, host: str | None) -> str:
    # The handler goes last, as the only part that may hold a space.
    return f"{queue} {host or ''} {handler}"


def routes_of(queue: str) -> tuple[str, str]:
    """All routes of the queue sort between these, byte by byte."""
    return f"{queue} ", f"{queue}!"


class Abilities(NamedTuple):
    """What one executor can run."""

    handlers: Collection[str]
    queues: Collection[str]
    host: str

    def cover(self, route: str) -> bool:
        queue, host, handler = route.split(" ", 2)
        return (
            handler in self.handlers
            and (not self.queues or queue in self.queues or queue == SYSTEM_QUEUE)
            and host in ("", self.host)
        )


class Lane(NamedTuple):
    """The runs of one route and one priority. Within a lane, the lowest ID goes first."""

    route: str
    priority: int


class Position(NamedTuple):
    """A place in the order of a route."""

    priority: int
    run_id: int

    def precedes(self, other: "Position") -> bool:
        return (-self.priority, self.run_id) < (-other.priority, other.run_id)
