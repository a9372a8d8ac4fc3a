"""Gives an outcome to attempts whose executor is gone."""

import logging
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from taskflow.application.catalog import Catalog
from taskflow.application.ports.execution import ExecutionStore, Holding
from taskflow.application.ports.workers import ExecutorStore, ServerClock, WorkerStore
from taskflow.application.settling import Settling
from taskflow.domain.attempts import Ending, Outcome, ended, timed_out
from taskflow.domain.policies import Policy
from taskflow.domain.settlement import decide

log = logging.getLogger(__name__)

# A longer gap between two looks means that this process was out of touch itself.
_LONGEST_GAP = timedelta(seconds=3)


class Workload(NamedTuple):
    runs: int
    is_overdue: bool
    """One of them is cancelled or past its deadline."""


class Recovery:
    def __init__(
        self,
        workers: WorkerStore,
        executors: ExecutorStore,
        store: ExecutionStore,
        catalog: Catalog,
        settling: Settling,
    ) -> None:
        self._workers = workers
        self._executors = executors
        self._store = store
        self._catalog = catalog
        self._settling = settling
        self._last_look: ServerClock | None = None
        self._in_touch_since = datetime.max.replace(tzinfo=UTC)

    async def recover_lost_workers(self) -> None:
        """Silence counts only while this process could have heard: an outage kills nobody."""
        last, self._last_look = self._last_look, None
        clock = await self._workers.clock()
        if not last or clock.started_at != last.started_at or clock.now - last.now > _LONGEST_GAP:
            last, self._in_touch_since = clock, clock.now
        if clock.all_alive:
            self._last_look = clock
            return
        # Judged as of the look before: a stall since then may have held up the heartbeats, too.
        for name in await self._workers.expire_leases(self._in_touch_since, last.now):
            log.warning("a worker stopped heartbeating", extra={"worker": name})
        self._last_look = clock
        for executor_id in await self._executors.retired():
            await self._recover(executor_id, "its worker stopped heartbeating", crashed=False)

    async def recover_process(self, worker_id: int, pid: int, cause: str) -> None:
        """For a supervisor that saw its executor die, and so need not wait for a lease."""
        for executor_id in await self._executors.of_process(worker_id, pid):
            await self._executors.fence(executor_id)
            await self._recover(executor_id, cause, crashed=True)

    async def workload(self, worker_id: int, pid: int) -> Workload:
        """What Postgres says of a process that does not answer for itself."""
        holdings = []
        for executor_id in await self._executors.of_process(worker_id, pid):
            holdings += await self._store.holdings(executor_id)
        plans = await self._catalog.plans({h.claim.job_id for h in holdings})
        is_overdue = any(
            _due_ending(h, plans[h.claim.job_id].policy_for(h.claim.queue, h.claim.overrides))
            for h in holdings
        )
        return Workload(len(holdings), is_overdue)

    async def _recover(self, executor_id: int, cause: str, *, crashed: bool) -> None:
        holdings = await self._store.holdings(executor_id)
        plans = await self._catalog.plans({h.claim.job_id for h in holdings})
        # Any run that shared the process may have brought it down. Each is excused once and
        # then runs alone, where a crash is its own. Runs that were alone are mere bystanders.
        suspects = {
            h.claim.run_id
            for h in holdings
            if not h.claim.isolated and plans[h.claim.job_id].job.isolation != "process"
        }
        settlements = []
        for holding in holdings:
            claim = holding.claim
            policy = plans[claim.job_id].policy_for(claim.queue, claim.overrides)
            due = _due_ending(holding, policy) if crashed else None
            excused = not due and (claim.run_id in suspects or (crashed and bool(suspects)))
            ending = due or ended(Outcome.LOST, cause)
            settlements.append(decide(claim, ending, policy.retry, None, excused=excused))
        if settlements:
            await self._settling.settle(settlements)
            log.warning("recovered runs", extra={"count": len(settlements), "cause": cause})
        await self._executors.forget(executor_id)


def _due_ending(holding: Holding, policy: Policy) -> Ending | None:
    if holding.cancel_requested:
        return Ending(Outcome.CANCELLED)
    if policy.timeout_ms and holding.elapsed_ms > policy.timeout_ms:
        return timed_out(policy.timeout_ms)
    return None
