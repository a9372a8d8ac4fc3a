"""What use cases and the runtime tell live subscribers, once Postgres has committed it."""

import asyncio
import contextlib
import contextvars
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import repeat

import msgspec

from taskflow.application.ports.definitions import Transactions
from taskflow.application.ports.events import EVENTS_TOPIC, Broadcast, Bulletin, RunChange
from taskflow.application.ports.runs import FinishedRun
from taskflow.domain.errors import Unavailable
from taskflow.domain.events import Notice
from taskflow.domain.logs import NewLine
from taskflow.domain.progress import Progress
from taskflow.domain.runs import RunStatus
from taskflow.domain.settlement import Claim, Settlement

# The run itself goes first: its publish or its handler must not wait for its event.
_DELAY = 0.01
_REST = 0.04
_REST_AFTER_ERROR = 1.0
# In runs and lines. Only a Redis that has stopped answering lets this many gather.
_CAPACITY = 200_000

_Draft = Callable[[], Bulletin]


class Events:
    """Never waits and never fails. A batch is not even looked at unless somebody listens."""

    def __init__(self, broadcast: Broadcast, database: Transactions) -> None:
        self._broadcast = broadcast
        self._database = database
        self._told: list[_Draft | Bulletin] = []
        self._load = 0
        self._has_dropped = False
        self._is_sending = False
        self._sender: asyncio.Task[None] | None = None

    def changed(self, changes: Sequence[RunChange]) -> None:
        self._tell(Bulletin(list(changes)), sum(len(change.ids) for change in changes))

    def started(self, claims: Sequence[Claim]) -> None:
        self._tell(lambda: _grouped(claims, repeat(RunStatus.RUNNING)), len(claims))

    def settled(self, settled: Sequence[Settlement]) -> None:
        self._tell(
            lambda: _grouped([s.claim for s in settled], [s.status for s in settled]), len(settled)
        )

    def reopened(self, runs: Iterable[FinishedRun], ids: Sequence[int]) -> None:
        """Those of the runs that have these IDs."""
        chosen, status = set(ids), RunStatus.RETRYING
        reopened = [run for run in runs if run.id in chosen]
        self.changed(
            [RunChange(r.job_id, r.queue, status, r.attempt, [r.id], True) for r in reopened]
        )

    def logged(self, lines: Sequence[NewLine]) -> None:
        self._tell(
            lambda: Bulletin(logs={new.run_id: (new.attempt, new.line) for new in lines}),
            len(lines),
        )

    def progressed(self, runs: dict[int, Progress]) -> None:
        self._tell(Bulletin(progress=runs), len(runs))

    def announce(self, notice: Notice) -> None:
        self._tell(Bulletin(notices=[notice]), 1)

    def announce_on_commit(self, notice: Notice) -> None:
        """Call it in the transaction that made the change."""
        self._database.after_commit(partial(self.announce, notice))

    async def close(self) -> None:
        # The Redis client may swallow a cancellation.
        while self._sender and self._sender.cancel():
            await asyncio.wait([self._sender], timeout=0.1)
        if self._told or self._has_dropped:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._send(), 1)

    def _tell(self, told: _Draft | Bulletin, weight: int) -> None:
        if not weight:
            return
        if self._load >= _CAPACITY:
            self._has_dropped = True
            return
        # A draft keeps payloads and results alive, so it must not wait for a slow Redis.
        self._told.append(_written(told) if self._is_sending else told)
        self._load += weight
        if self._sender is None or self._sender.done():
            self._sender = asyncio.create_task(self._keep_sending(), context=contextvars.Context())

    async def _keep_sending(self) -> None:
        await asyncio.sleep(_DELAY)
        while self._told or self._has_dropped:
            if await self._send():
                await asyncio.sleep(_REST)
            else:
                self._told, self._load, self._has_dropped = [], _CAPACITY, True
                await asyncio.sleep(_REST_AFTER_ERROR)
                self._load = 0

    async def _send(self) -> bool:
        # Only what was told before the question: a listener may arrive right after its answer.
        count, load, follows_gap = len(self._told), self._load, self._has_dropped
        self._has_dropped, self._is_sending = False, True
        try:
            if await self._broadcast.has_listeners(EVENTS_TOPIC):
                bulletin = Bulletin(follows_gap=follows_gap)
                for told in self._told[:count]:
                    bulletin.add(_written(told))
                await self._broadcast.signal(EVENTS_TOPIC, msgspec.msgpack.encode(bulletin))
        except Unavailable:
            return False
        finally:
            self._is_sending = False
        del self._told[:count]
        self._load -= load
        return True


def _written(told: _Draft | Bulletin) -> Bulletin:
    return told if isinstance(told, Bulletin) else told()


def _grouped(claims: Sequence[Claim], statuses: Iterable[RunStatus]) -> Bulletin:
    groups: defaultdict[tuple[int, str, RunStatus, int], list[int]] = defaultdict(list)
    for claim, status in zip(claims, statuses, strict=False):
        groups[claim.job_id, claim.queue, status, claim.attempt].append(claim.run_id)
    return Bulletin([RunChange(*kind, ids) for kind, ids in groups.items()])
