"""The consumer of the dead-letter queue."""

import logging
from collections.abc import Callable, Sequence

from taskflow.application.alerts.watching import Watching
from taskflow.application.ports.dead_letters import DeadLetterStore
from taskflow.application.ports.transport import DEAD_LETTERS, Consumer, Inbox
from taskflow.runtime.loops import Loop

log = logging.getLogger(__name__)

_POLL = 5.0
# A dead letter that is younger is probably on its way through Redis.
_GRACE = 5.0
_STEP = 1000


class DeadLetterConsumer:
    def __init__(
        self, watching: Watching, store: DeadLetterStore, make_inbox: Callable[[Consumer], Inbox]
    ) -> None:
        self._watching = watching
        self._store = store
        self._inbox = make_inbox(self._handle)

    def loops(self) -> list[Loop]:
        return [
            Loop("dead letters", self._serve, 0),
            Loop("dead letter signals", self._inbox.listen, 0),
            Loop("dead letter repair", self.repair, _GRACE),
        ]

    async def repair(self) -> float | None:
        """Straight from Postgres: Redis may have lost these, or be down."""
        if ids := await self._store.unhandled(_GRACE, _STEP):
            await self._handle(DEAD_LETTERS.route, ids)
        return 0 if len(ids) == _STEP else None

    async def _serve(self) -> None:
        if not await self._inbox.deliver():
            await self._inbox.wait(_POLL)

    async def _handle(self, route: str, ids: Sequence[int]) -> Sequence[int]:
        # The error stays in the run's history, since its text may quote the payload.
        for (group, queue), letters in (await self._watching.take_in(ids)).items():
            runs = [str(letter.run_id) for letter in letters]
            details = {"job": letters[0].job, "queue": queue, "group": group, "runs": runs}
            log.warning("runs were dead-lettered", extra=details)
        return ()
