"""A worker's own recent log, kept in Postgres so that it can be read from anywhere."""

import asyncio
import contextlib
import itertools
import logging
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterator

from taskflow.application.ports.workers import KEPT_LINES, NewWorkerLine, WorkerStore
from taskflow.domain.errors import Unavailable
from taskflow.domain.logs import MAX_LINE
from taskflow.domain.payloads import clean_text
from taskflow.infrastructure.process_log import MessageFormatter
from taskflow.runtime.capture import current_attempt
from taskflow.runtime.loops import Loop, running
from taskflow.runtime.reports import Logged

_GATHER = 0.1
_RETRY = 1.0
_LAST_FLUSH = 1.0


@contextlib.contextmanager
def forwarding_log(send: Callable[[Logged], None]) -> Iterator[None]:
    """Calls `send`, on the event loop, with what TaskFlow itself logs in this process."""
    handler = _Forwarder(send)
    logger = logging.getLogger("taskflow")
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)


class _Forwarder(logging.Handler):
    def __init__(self, send: Callable[[Logged], None]) -> None:
        super().__init__()
        self.setFormatter(MessageFormatter())
        self._send = send
        self._loop = asyncio.get_running_loop()

    def emit(self, record: logging.LogRecord) -> None:
        # A server may share the process, and what it logs about requests is not for every viewer.
        if current_attempt.get() is None and not record.name.startswith("taskflow.api"):
            message = clean_text(self.format(record)[:MAX_LINE])
            line = Logged(record.created, record.levelname.lower(), message)
            self._loop.call_soon_threadsafe(self._send, line)


class WorkerLog:
    """The supervisor alone numbers and writes the lines, so they appear in order and once."""

    def __init__(self, store: WorkerStore) -> None:
        self._store = store
        self._worker_id = 0
        self._numbers = itertools.count(1)
        self._unsent: deque[NewWorkerLine] = deque(maxlen=KEPT_LINES)
        self._loop = Loop("worker log", self._one_pass, 60)

    def add(self, logged: Logged) -> None:
        if not self._unsent:
            self._loop.wake()
        number = next(self._numbers)
        self._unsent.append(NewWorkerLine(number, logged.at, logged.level, logged.message))

    @contextlib.asynccontextmanager
    async def kept(self, worker_id: int) -> AsyncIterator[None]:
        self._worker_id = worker_id
        try:
            with forwarding_log(self.add):
                async with running([self._loop]):
                    yield
        finally:
            with contextlib.suppress(Unavailable, TimeoutError):
                async with asyncio.timeout(_LAST_FLUSH):
                    await self._flush()

    async def _one_pass(self) -> float | None:
        try:
            await self._flush()
        except Unavailable:
            return _RETRY  # The other loops report an outage.
        return _GATHER if self._unsent else None

    async def _flush(self) -> None:
        if lines := list(self._unsent):
            await self._store.append_log(self._worker_id, lines)
            while self._unsent and self._unsent[0].number <= lines[-1].number:
                self._unsent.popleft()
