"""Counts runs by status.

No index may cover the status of an unfinished run, so counting those is a scan. While they are
few, every reader makes its own, and is exact. A large backlog is scanned in the background, for a
small share of the time, and readers share that census. Finished runs are always counted afresh.
"""

import asyncio
import contextlib
import contextvars
import time
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from sqlalchemy import Executable, Select, case, func, literal, null, select, union_all

from taskflow.application.ports.runs import QueueLoad
from taskflow.domain.errors import Unavailable
from taskflow.domain.runs import FINISHED, RunStatus
from taskflow.infrastructure.postgres.database import Database
from taskflow.infrastructure.postgres.fragments import STEPS_GATE
from taskflow.infrastructure.postgres.tables.counters import counter_deltas, counter_rollups
from taskflow.infrastructure.postgres.tables.runs import runs

# Before a status, it names the counter of such runs that retention has removed.
PRUNED = "pruned_"
# A few milliseconds' worth of scanning.
EXACT_UP_TO = 10_000
# So that counting takes a fiftieth of one core.
_REST_PER_SCAN = 50
# In seconds. Longer than the dashboard's sweep, so that an open page never waits for a scan.
_LONGEST_USE = 20

_UNFINISHED = select(
    runs.c.job_id,
    runs.c.queue,
    runs.c.status,
    func.count(),
    literal(0),
    # A step that waits for its parents is not due yet.
    func.now() - func.min(case((runs.c.gate == STEPS_GATE, func.now()), else_=runs.c.ready_at)),
).group_by(runs.c.job_id, runs.c.queue, runs.c.status)


class _Tally(NamedTuple):
    job_id: int | None
    """None for finished runs, which Postgres has narrowed to the job already."""
    queue: str
    status: RunStatus
    amount: int
    of_all_jobs: int
    """Of finished runs only, and with those pruned, or pruning would hide a drain."""
    wait_ms: float


class _Backlog(NamedTuple):
    tallies: list[_Tally]
    size: int
    finished_before: int
    taken_at: float
    took: float


class Census:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._backlog: _Backlog | None = None
        self._recount: asyncio.Task[None] | None = None

    async def loads(self, job_id: int | None, queue: str | None) -> dict[str, QueueLoad]:
        tallies = await self._shared(job_id) or await self._exact(job_id)
        return _by_queue(
            tally
            for tally in tallies
            if queue in (None, tally.queue) and (job_id is None or tally.job_id in (None, job_id))
        )

    async def close(self) -> None:
        if self._recount:
            self._recount.cancel()
            await asyncio.wait([self._recount])

    async def _shared(self, job_id: int | None) -> list[_Tally] | None:
        if self._backlog is None:
            return None
        finished = await self._tallies(_finished(job_id))
        if self._backlog and not self._is_usable(finished):
            await asyncio.wait([self._recounting()])
            finished = await self._tallies(_finished(job_id))
        if (backlog := self._backlog) is None or not self._is_usable(finished):
            return None
        if time.monotonic() - backlog.taken_at > min(
            backlog.took * _REST_PER_SCAN, _LONGEST_USE / 2
        ):
            self._recounting()
        return [*finished, *backlog.tallies]

    def _is_usable(self, finished: list[_Tally]) -> bool:
        """Not once half of it may have gone: a queue that is drained or cleared shows as empty."""
        if (backlog := self._backlog) is None:
            return False
        gone = sum(tally.of_all_jobs for tally in finished) - backlog.finished_before
        return gone < backlog.size / 2 and time.monotonic() - backlog.taken_at < _LONGEST_USE

    def _recounting(self) -> asyncio.Task[None]:
        async def recount() -> None:
            # Whoever finds the census too old counts for itself, and so hears of an outage.
            with contextlib.suppress(Unavailable):
                await self._exact(None)

        if self._recount is None or self._recount.done():
            # In a context of its own, so that it joins no transaction of the reader's.
            self._recount = asyncio.create_task(recount(), context=contextvars.Context())
        return self._recount

    async def _exact(self, job_id: int | None) -> list[_Tally]:
        began = time.monotonic()
        # One statement, so that a run which finishes meanwhile is counted exactly once.
        tallies = await self._tallies(union_all(_UNFINISHED, _finished(job_id)))
        unfinished = [tally for tally in tallies if tally.job_id is not None]
        size = sum(tally.amount for tally in unfinished)
        finished = sum(tally.of_all_jobs for tally in tallies)
        backlog = _Backlog(unfinished, size, finished, began, time.monotonic() - began)
        self._backlog = backlog if size > EXACT_UP_TO else None
        return tallies

    async def _tallies(self, statement: Executable) -> list[_Tally]:
        rows = await self._database.execute(statement)
        return [
            _Tally(
                job_id,
                queue,
                RunStatus(status),
                int(amount or 0),
                int(of_all_jobs),
                wait.total_seconds() * 1000 if wait else 0,
            )
            for job_id, queue, status, amount, of_all_jobs, wait in rows
        ]


def _finished(job_id: int | None) -> Select[*tuple[Any, ...]]:
    names = "job_id", "queue", "counter", "amount"
    parts = union_all(
        select(*counter_rollups.c[names]).where(counter_rollups.c.span == "total"),
        select(*counter_deltas.c[names]),
    ).subquery()
    status, total = func.replace(parts.c.counter, PRUNED, ""), func.sum(parts.c.amount)
    keys, kept = (parts.c.queue, status), total.filter(parts.c.counter == status)
    of_job = kept if job_id is None else kept.filter(parts.c.job_id == job_id)
    tallies = select(null(), *keys, of_job.label("of_job"), total.label("total"), null())
    return tallies.where(status.in_(FINISHED)).group_by(*keys)


def _by_queue(tallies: Iterable[_Tally]) -> dict[str, QueueLoad]:
    counts = defaultdict[str, dict[RunStatus, int]](lambda: dict.fromkeys(RunStatus, 0))
    waits: dict[str, float] = {}
    for tally in tallies:
        counts[tally.queue][tally.status] += tally.amount
        if tally.status in (RunStatus.QUEUED, RunStatus.WAITING):
            waits[tally.queue] = max(waits.get(tally.queue, 0.0), tally.wait_ms)
    return {queue: QueueLoad(counts[queue], waits.get(queue)) for queue in counts}
