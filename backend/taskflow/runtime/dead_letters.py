"""The consumer of the dead-letter queue."""

import logging
from collections import defaultdict
from collections.abc import Sequence

from taskflow.application.dead_letters import DeadLetterGroups
from taskflow.application.ports.transport import DEAD_LETTERS, InboxFactory
from taskflow.runtime.loops import Loop

log = logging.getLogger(__name__)

_POLL = 5.0


class DeadLetterConsumer:
    def __init__(self, groups: DeadLetterGroups, make_inbox: InboxFactory) -> None:
        self._groups = groups
        self._inbox = make_inbox(lambda route: route == DEAD_LETTERS.route, self._handle)

    def loops(self) -> list[Loop]:
        return [
            Loop("dead letters", self._serve, 0),
            Loop("dead letter signals", self._inbox.listen, 0),
        ]

    async def _serve(self) -> None:
        if not await self._inbox.deliver():
            await self._inbox.wait(_POLL)

    async def _handle(self, route: str, ids: Sequence[int]) -> Sequence[int]:
        by_group = defaultdict(list)
        for letter, group in await self._groups.sort(ids):
            by_group[letter.job, letter.queue, group].append(str(letter.run_id))
        # The error stays in the run's history, since its text may quote the payload.
        for (job, queue, group), run_ids in by_group.items():
            details = {"job": job, "queue": queue, "group": group, "runs": run_ids}
            log.warning("runs were dead-lettered", extra=details)
        return ()
