"""Enqueues a stream of batches in order, in few commits, up to the first that is refused."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable
from typing import NamedTuple, TypeAlias

from taskflow.domain.errors import Conflict, Forbidden, InvalidInput
from taskflow.domain.runs import RunRequest

# How far reading gets ahead of committing. Beyond it, the sender has to wait.
_RUNS_AHEAD = 2000
_BYTES_AHEAD = 4 * 1024 * 1024


class Batch(NamedTuple):
    """Runs that are accepted together or not at all."""

    job: str
    runs: list[RunRequest]
    key: str | None
    size: int
    """In bytes."""


class Accepted(NamedTuple):
    batches: int
    ids: list[int]


Commit: TypeAlias = Callable[[Batch], Awaitable[list[int]]]


async def enqueue_in_order(
    batches: AsyncIterator[Batch], commit: Commit
) -> AsyncGenerator[Accepted, None]:
    """One commit is in flight at a time, and the next takes what has arrived meanwhile.

    An error in reading is raised in its turn, after the batches before it are committed.
    """
    backlog = _Backlog()
    reader = asyncio.create_task(backlog.fill(batches))
    try:
        while group := await backlog.take():
            async for accepted in _commit_together(group, commit):
                yield accepted
        await reader
    finally:
        reader.cancel()
        await asyncio.gather(reader, return_exceptions=True)


async def _commit_together(group: list[Batch], commit: Commit) -> AsyncIterator[Accepted]:
    try:
        ids = await commit(group[0]._replace(runs=[run for batch in group for run in batch.runs]))
    except (InvalidInput, Forbidden, Conflict):
        # Nothing was written, and the batches before the one at fault still have to be.
        if len(group) == 1:
            raise
    else:
        yield Accepted(len(group), ids)
        return
    middle = len(group) // 2
    for half in (group[:middle], group[middle:]):
        async for accepted in _commit_together(half, commit):
            yield accepted


class _Backlog:
    def __init__(self) -> None:
        self._batches: deque[Batch] = deque()
        self._runs = self._bytes = 0
        self._has_ended = False
        self._arrived = asyncio.Event()
        self._taken = asyncio.Event()

    async def fill(self, batches: AsyncIterator[Batch]) -> None:
        try:
            async for batch in batches:
                self._batches.append(batch)
                self._weigh(batch, 1)
                self._arrived.set()
                while self._runs >= _RUNS_AHEAD or self._bytes >= _BYTES_AHEAD:
                    self._taken.clear()
                    await self._taken.wait()
        finally:
            self._has_ended = True
            self._arrived.set()

    async def take(self) -> list[Batch]:
        """The next batches that can share a commit, or none at the end."""
        while not self._batches and not self._has_ended:
            self._arrived.clear()
            await self._arrived.wait()
        group: list[Batch] = []
        while self._batches and (not group or _can_share(group[0], self._batches[0])):
            group.append(self._batches.popleft())
            self._weigh(group[-1], -1)
        self._taken.set()
        return group

    def _weigh(self, batch: Batch, sign: int) -> None:
        self._runs += sign * max(len(batch.runs), 1)
        self._bytes += sign * batch.size


def _can_share(first: Batch, other: Batch) -> bool:
    """An idempotency key stands for exactly its own batch."""
    return first.job == other.job and first.key is None and other.key is None
