"""Tells the fleet about runs after Postgres has committed them."""

import asyncio
import contextlib
import time
from collections import defaultdict
from collections.abc import Sequence

from taskflow.application.coalescer import Coalescer
from taskflow.application.ports.transport import Transport
from taskflow.domain.errors import Unavailable
from taskflow.domain.routes import Lane

DUE_TOPIC = "due"

# Publishing each of a busy caller's runs separately would halve its rate.
_PAUSE = 0.004
_REST_AFTER_ERROR = 1.0


class Dispatcher:
    """Never waits and never fails: whatever does not arrive, the relay finds in Postgres."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._resting_until = 0.0
        self._outbox: Coalescer[tuple[Lane, Sequence[int]] | None, None] = Coalescer(
            self._send, batch_size=20_000, capacity=500_000, pause=_PAUSE
        )

    def publish(self, lane: Lane, ids: Sequence[int]) -> None:
        if not self._outbox.full:
            self._outbox.post((lane, ids), len(ids))

    def wake_relay(self) -> None:
        """A run may fall due before the relay's next look."""
        if not self._outbox.full:
            self._outbox.post(None)

    async def flush(self) -> None:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._outbox.flush(), 3)

    async def _send(self, items: list[tuple[Lane, Sequence[int]] | None]) -> None:
        if time.monotonic() < self._resting_until:
            return
        runs: defaultdict[Lane, list[int]] = defaultdict(list)
        for lane, ids in filter(None, items):
            runs[lane] += ids
        try:
            if runs:
                await self._transport.publish(runs)
            if None in items:
                await self._transport.signal(DUE_TOPIC)
        except Unavailable:
            self._resting_until = time.monotonic() + _REST_AFTER_ERROR
