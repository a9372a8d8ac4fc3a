"""Carrying events from every process to the servers that have subscribers."""

from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractAsyncContextManager
from typing import NamedTuple, Protocol

import msgspec

from taskflow.domain.events import Notice
from taskflow.domain.progress import Progress
from taskflow.domain.runs import RunStatus

EVENTS_TOPIC = "events"


class RunChange(NamedTuple):
    """Runs that changed alike."""

    job_id: int
    queue: str
    status: RunStatus
    attempt: int
    ids: Sequence[int]
    is_reopening: bool = False


class Bulletin(msgspec.Struct):
    """All that one process has to tell about one interval."""

    runs: list[RunChange] = []
    logs: dict[int, tuple[int, int]] = {}
    """For each run, the attempt and the number of its last line."""
    notices: list[Notice] = []
    follows_gap: bool = False
    progress: dict[int, Progress] = {}

    def add(self, later: "Bulletin") -> None:
        self.runs += later.runs
        self.logs |= later.logs
        self.progress |= later.progress
        self.notices += later.notices
        self.follows_gap |= later.follows_gap


class Broadcast(Protocol):
    async def has_listeners(self, topic: str) -> bool: ...

    async def signal(self, topic: str, message: bytes = b"") -> None: ...

    def listen(self, topic: str) -> AbstractAsyncContextManager[AsyncIterator[bytes]]: ...
