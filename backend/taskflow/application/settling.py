"""The way out. Every outcome is recorded here, whoever saw the attempt end."""

import logging
from collections.abc import Sequence

from taskflow.application.aftermath import Aftermath
from taskflow.application.catalog import Catalog
from taskflow.application.dispatcher import Dispatcher
from taskflow.application.events import Events
from taskflow.application.ports.definitions import Transactions
from taskflow.application.ports.execution import ExecutionStore
from taskflow.application.ports.transport import DEAD_LETTERS
from taskflow.domain.runs import FINISHED, RunStatus
from taskflow.domain.settlement import Settlement

log = logging.getLogger(__name__)


class Settling:
    def __init__(
        self,
        store: ExecutionStore,
        database: Transactions,
        catalog: Catalog,
        aftermath: Aftermath,
        dispatcher: Dispatcher,
        events: Events,
    ) -> None:
        self._events = events
        self._store = store
        self._database = database
        self._catalog = catalog
        self._aftermath = aftermath
        self._dispatcher = dispatcher

    async def settle(self, settlements: Sequence[Settlement]) -> None:
        """Safe to repeat: an attempt that already has an outcome keeps it."""
        claims = [settlement.claim for settlement in settlements]
        # Runs that agree in these are treated alike, and a batch has few kinds.
        kinds = {(claim.job_id, claim.queue, claim.overrides): claim for claim in claims}.values()
        plans = await self._catalog.known_plans({claim.job_id for claim in kinds})
        if any(self._aftermath.has_sequel(claim, plans[claim.job_id]) for claim in kinds):
            async with self._database.transaction(hot=True):
                await self._aftermath.precede(kinds)
                applied = await self._store.settle(settlements)
                await self._aftermath.follow(applied, plans)
        else:
            applied = await self._store.settle(settlements)
        self._events.settled(applied)
        self._aftermath.offer_slots(claims, plans)
        if refused := len(settlements) - len(applied):
            log.info("attempts already had an outcome, which stands", extra={"count": refused})

        unusual = [s for s in applied if s.status is not RunStatus.SUCCEEDED]
        if dead := [s.claim.run_id for s in unusual if s.status is RunStatus.DEAD_LETTERED]:
            self._dispatcher.publish(DEAD_LETTERS, dead)
        if any(s.status not in FINISHED for s in unusual):
            self._dispatcher.wake_relay()
