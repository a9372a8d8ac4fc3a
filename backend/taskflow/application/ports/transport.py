"""Carrying run IDs to whoever can claim them. Anything sent may be lost or repeated."""

from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from typing import Protocol

from taskflow.domain.routes import Lane, Position, route_of

# No queue can have this name, so only the DLQ's consumer listens here.
DEAD_LETTERS = Lane(route_of("-", "dead-letters", None), 0)


class Transport(Protocol):
    async def publish(self, runs: Mapping[Lane, Sequence[int]]) -> None: ...

    async def heads(self, routes: Sequence[str]) -> list[Position | None]:
        """Where the first message of each route starts."""

    async def take_turn(self, chore: str, seconds: float) -> bool:
        """True for at most one caller in the fleet within that time."""

    async def signal(self, topic: str, message: bytes = b"") -> None: ...

    def listen(self, topic: str) -> AbstractAsyncContextManager[AsyncIterator[bytes]]:
        """The iterator raises `Unavailable` once the connection is lost."""

    async def ping(self) -> None: ...


class Consumer(Protocol):
    async def __call__(self, route: str, ids: Sequence[int]) -> Sequence[int]:
        """Returns the IDs to hand back."""


class Inbox(Protocol):
    """The messages of the routes that one process can serve."""

    @property
    def connected(self) -> bool: ...

    async def listen(self) -> None:
        """Follow wake-up signals until the connection is lost."""

    async def deliver(self) -> bool:
        """Give the best message to the consumer. False if there is none to be had."""

    async def wait(self, timeout: float) -> None:
        """Until there may be a message."""

    def take_hint(self) -> tuple[str, Sequence[int]] | None:
        """The route and IDs of the message that ended the wait, if known. It still follows."""


class InboxFactory(Protocol):
    def __call__(self, accepts: Callable[[str], bool], consumer: Consumer) -> Inbox: ...
