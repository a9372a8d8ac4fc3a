"""Writes an executor's log lines and outcomes, in order, however long Postgres takes."""

import logging
from collections.abc import Mapping, Sequence

import msgspec

from taskflow.application.coalescer import Coalescer
from taskflow.application.events import Events
from taskflow.application.patience import patiently
from taskflow.application.ports.execution import ExecutionStore
from taskflow.application.settling import Settling
from taskflow.application.timings import Timings
from taskflow.domain.attempts import Outcome, ended
from taskflow.domain.logs import NewLine
from taskflow.domain.progress import Progress
from taskflow.domain.runs import RunStatus
from taskflow.domain.settlement import Claim, Settlement

log = logging.getLogger(__name__)

_UNSTORABLE = ended(Outcome.FAILED, "its outcome could not be stored", permanent=True)
_CHARACTERS_PER_UNIT = 2000


class Recorder:
    """One queue for both, so that a finished run's log is always complete."""

    def __init__(
        self, store: ExecutionStore, settling: Settling, events: Events, timings: Timings
    ) -> None:
        self._timings = timings
        self._events = events
        self._store = store
        self._settling = settling
        self._pending: Coalescer[NewLine | Settlement | None, None] = Coalescer(
            self._send, batch_size=2000, capacity=5000, on_rejected=self._rejected
        )

    def started(self, claims: Sequence[Claim]) -> None:
        self._timings.started(claims)

    def add_line(self, line: NewLine) -> None:
        self._pending.post(line, 1 + len(line.message) // _CHARACTERS_PER_UNIT)

    def add_settlement(self, settlement: Settlement) -> None:
        result = settlement.ending.result
        self._pending.post(settlement, 1 + len(result) // _CHARACTERS_PER_UNIT if result else 1)

    async def save_progress(self, reports: Mapping[tuple[int, int], Progress]) -> set[int]:
        """Past the queue, since only the latest counts. Returns the runs that took it."""
        saved = set(await self._store.save_progress(reports))
        self._events.progressed({run: p for (run, _), p in reports.items() if run in saved})
        return saved

    async def room(self) -> None:
        """Wait while Postgres is far behind."""
        await self._pending.room()

    async def caught_up(self) -> None:
        """Wait until everything that was added so far is stored."""
        await self._pending.submit(None)

    async def _send(self, items: list[NewLine | Settlement | None]) -> None:
        if lines := [item for item in items if type(item) is NewLine]:
            await patiently(lambda: self._store.append_logs(lines))
            self._events.logged(lines)
        if settlements := [item for item in items if type(item) is Settlement]:
            await patiently(lambda: self._settling.settle(settlements))
            self._timings.ended(settlements)

    def _rejected(self, item: NewLine | Settlement | None, error: Exception) -> None:
        log.error("Postgres refused a record", extra={"cause": type(error).__name__})
        if isinstance(item, Settlement) and item.ending is not _UNSTORABLE:
            dead = RunStatus.DEAD_LETTERED
            self._pending.post(msgspec.structs.replace(item, ending=_UNSTORABLE, status=dead))
