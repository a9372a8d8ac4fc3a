"""Turns many small writes into few large ones."""

import asyncio
import contextvars
import logging
from collections import deque
from collections.abc import Awaitable, Callable, Iterable, Sequence
from itertools import repeat
from typing import Any, Generic, TypeVar

from taskflow.domain.errors import Unavailable

Item = TypeVar("Item")
Reply = TypeVar("Reply")
_Entry = tuple[Item, int, asyncio.Future[Reply] | None]

log = logging.getLogger(__name__)


class Coalescer(Generic[Item, Reply]):
    """Sends at once when idle, and gathers while a send is in flight. Order is kept.

    `send` returns a reply for each item, or nothing if it has none. A batch that it rejects
    is split, so that one bad item fails alone. Sizes are in units of the items' weights.
    """

    def __init__(
        self,
        send: Callable[[list[Item]], Awaitable[Sequence[Reply] | None]],
        *,
        batch_size: int,
        capacity: int,
        pause: float = 0,
        on_rejected: Callable[[Item, Exception], None] | None = None,
    ) -> None:
        self._send = send
        self._batch_size = batch_size
        self._capacity = capacity
        self._pause = pause
        self._on_rejected = on_rejected
        self._entries: deque[_Entry[Item, Reply]] = deque()
        self._load = 0
        self._sender: asyncio.Task[None] | None = None
        self._progress = asyncio.Event()

    @property
    def full(self) -> bool:
        return self._load >= self._capacity

    async def room(self) -> None:
        while self.full:
            self._progress.clear()
            await self._progress.wait()

    async def submit(self, item: Item, weight: int = 1) -> Reply:
        if self.full:
            await self.room()
        reply: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
        self.post(item, weight, reply)
        return await reply

    def post(self, item: Item, weight: int = 1, reply: asyncio.Future[Reply] | None = None) -> None:
        """Never waits: the caller holds back by watching `full`."""
        self._entries.append((item, weight, reply))
        self._load += weight
        if self._sender is None:
            self._start()

    async def flush(self) -> None:
        # A closing event loop cancels the sender, perhaps before it has even begun.
        while self._entries or (self._sender and not self._sender.done()):
            if self._sender is None or self._sender.done():
                self._start()
            await asyncio.wait([self._sender] if self._sender else [])

    def _start(self) -> None:
        # The sender serves every caller, so it must not inherit the context of the first.
        self._sender = asyncio.create_task(self._drain(), context=contextvars.Context())

    async def _drain(self) -> None:
        try:
            while self._entries:
                await self._send_next_batch()
                if self._pause:
                    await asyncio.sleep(self._pause)
        finally:
            self._sender = None

    async def _send_next_batch(self) -> None:
        batch = []
        weight = 0
        while self._entries and weight < self._batch_size:
            batch.append(entry := self._entries.popleft())
            weight += entry[1]
        try:
            await self._deliver(batch)
        except asyncio.CancelledError:
            # Posted items are safe to repeat, and `flush` may yet send them.
            for entry in reversed(batch):
                if entry[2] is None:
                    self._entries.appendleft(entry)
                    weight -= entry[1]
                else:
                    entry[2].cancel()
            raise
        finally:
            self._load -= weight
            self._progress.set()

    async def _deliver(self, batch: list[_Entry[Item, Reply]]) -> None:
        try:
            replies = await self._send([entry[0] for entry in batch])
        except Exception as error:
            # After `Unavailable` the write may have been applied, so it must not be sent again.
            if len(batch) == 1 or isinstance(error, Unavailable):
                self._reject(batch, error)
                return
        else:
            nothing: Iterable[Any] = repeat(None)
            for (_, _, future), reply in zip(batch, replies or nothing, strict=False):
                if future and not future.done():
                    future.set_result(reply)
            return
        middle = len(batch) // 2
        await self._deliver(batch[:middle])
        await self._deliver(batch[middle:])

    def _reject(self, batch: list[_Entry[Item, Reply]], error: Exception) -> None:
        for item, _, future in batch:
            if future is not None:
                if not future.done():
                    future.set_exception(error)
            elif self._on_rejected:
                self._on_rejected(item, error)
            else:
                log.error("a write was dropped", exc_info=error)
