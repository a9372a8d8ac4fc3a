"""Turns ticks into runs. The runs, the ledger and the cursors commit together."""

import logging
import random
import time
from collections.abc import Sequence
from datetime import datetime

from taskflow.application.catalog import Catalog
from taskflow.application.enqueuing import Enqueuing
from taskflow.application.jobs import Jobs
from taskflow.application.orders import Order
from taskflow.application.paging import id_cursor, page_of
from taskflow.application.ports.alerts import Occurrence, Occurrences
from taskflow.application.ports.definitions import Transactions
from taskflow.application.ports.schedules import Entry, Ledger, ScheduleState, ScheduleStore
from taskflow.application.runs import Runs
from taskflow.domain.cron import MS
from taskflow.domain.documents import Page, check_instant
from taskflow.domain.errors import InvalidInput
from taskflow.domain.jobs import no_schedule
from taskflow.domain.runs import MAX_BULK, Overrides, RunFilter, RunOptions
from taskflow.domain.schedules import Backfill, BackfillRequest, Tick, TickOutcome
from taskflow.domain.ticks import Firing, Span
from taskflow.domain.users import SYSTEM, Actor, Role

log = logging.getLogger(__name__)

STEP = 1000
# After a long outage there is much to count. What is left over waits for the next pass.
_SECONDS_TO_DECIDE = 0.25
_AT_ONCE = RunOptions()


class Ticking:
    def __init__(
        self,
        store: ScheduleStore,
        ledger: Ledger,
        database: Transactions,
        catalog: Catalog,
        enqueuing: Enqueuing,
        jobs: Jobs,
        runs: Runs,
        occurrences: Occurrences,
    ) -> None:
        self._store = store
        self._ledger = ledger
        self._database = database
        self._catalog = catalog
        self._enqueuing = enqueuing
        self._jobs = jobs
        self._runs = runs
        self._occurrences = occurrences

    async def fire_due(self) -> int:
        """One step. Returns how many schedules it moved on."""
        async with self._database.transaction(hot=True):
            due = await self._store.lock_due(STEP)
            if not due:
                return 0
            # A later statement than the lock, so that it sees the run of whoever held that.
            busy = await self._store.unfinished([s.last_run_id for s in due if s.last_run_id])
            firings = _decide(due, await self._store.now(), busy)
            await self._cancel_replaced(firings, busy)
            ran = await self._enqueue(
                [
                    (state.job_id, tick, state.timeline.definition.jitter_ms)
                    for state, firing in firings
                    for tick in firing.runs
                ],
                "ran",
            )
            await self._ledger.record([*_without_runs(firings), *ran])
            await self._occurrences.record("missed_ticks", _misses(firings))
            newest = {entry.job_id: entry.run_id for entry in ran}
            await self._store.advance(
                [
                    ScheduleState(
                        state.job_id,
                        state.timeline,
                        state.paused,
                        firing.next,
                        firing.last,
                        state.run_count + len(firing.runs),
                        newest.get(state.job_id, state.last_run_id),
                    )
                    for state, firing in firings
                ]
            )
        if missed := [firing.missed.size for _, firing in firings if firing.missed]:
            log.warning("ticks were missed", extra={"schedules": len(missed), "ticks": sum(missed)})
        return len(firings)

    async def backfill(self, actor: Actor, job: str, request: BackfillRequest) -> Backfill:
        """Run past ticks, whatever the overlap policy says. They do not count towards `repeat`."""
        actor.require(Role.OPERATOR, "backfill schedules")
        check_instant(request.since, "from")
        check_instant(request.until, "to")
        if request.until < request.since:
            raise InvalidInput("to", "is before from")
        owner = await self._jobs.get(job)
        async with self._database.transaction():
            state = (await self._store.lock([int(owner.id)])).get(int(owner.id))
            if state is None:
                raise no_schedule(owner)
            # From the cursor on, ticks are the scheduler's.
            until = min(request.until, await self._store.now())
            if state.next_tick_at:
                until = min(until, state.next_tick_at - MS)
            in_range = state.timeline.between(request.since, until, MAX_BULK)
            done = await self._ledger.with_runs(state.job_id, request.since, until)
            ticks = [tick for tick in in_range if request.rerun or tick not in done]
            wanted = [] if request.dry_run else [(state.job_id, tick, 0) for tick in ticks]
            entries = await self._enqueue(wanted, "backfilled")
            await self._ledger.record(entries)
        return Backfill(ticks, [str(e.run_id) for e in entries], len(in_range) - len(ticks))

    async def page(
        self,
        job: str | None,
        outcome: TickOutcome | None,
        since: datetime | None,
        cursor: str | None,
        limit: int,
    ) -> Page[Tick]:
        check_instant(since, "since")
        job_id, before = await self._jobs.id_of(job), id_cursor(cursor) if cursor else None
        rows = await self._ledger.page(job_id, outcome, since, before, limit + 1)
        return page_of(rows, limit, lambda tick: tick.id)

    async def _enqueue(
        self, ticks: Sequence[tuple[int, datetime, int]], outcome: TickOutcome
    ) -> list[Entry]:
        """Each is a job's ID, a tick and the most jitter."""
        if not ticks:
            return []
        plans = await self._catalog.plans({job_id for job_id, _, _ in ticks})
        ids = await self._enqueuing.add(
            [(plans[job_id], _order(tick, jitter_ms)) for job_id, tick, jitter_ms in ticks],
            "schedule" if outcome == "ran" else "backfill",
        )
        return [
            Entry(job_id, outcome, tick, tick, 1, run_id)
            for (job_id, tick, _), run_id in zip(ticks, ids, strict=True)
        ]

    async def _cancel_replaced(
        self, firings: Sequence[tuple[ScheduleState, Firing]], busy: set[int]
    ) -> None:
        replaced = busy & {
            state.last_run_id
            for state, firing in firings
            if firing.runs and state.timeline.definition.overlap == "replace"
        }
        if replaced:
            await self._runs.cancel_matching(SYSTEM, RunFilter(ids=tuple(replaced)))


def _decide(
    due: Sequence[ScheduleState], now: datetime, busy: set[int]
) -> list[tuple[ScheduleState, Firing]]:
    firings = []
    runs, deadline = 0, time.monotonic() + _SECONDS_TO_DECIDE
    for state in due:
        cursor = state.next_tick_at
        assert cursor, "it is due"
        try:
            firing = state.timeline.fire(cursor, now, state.run_count, state.last_run_id in busy)
        except InvalidInput as error:
            # This machine lacks its time zone. It must not hold up the other schedules.
            log.error("paused a schedule", extra={"job_id": state.job_id, "cause": str(error)})
            state = state._replace(paused=True)
            firing = Firing(Span(cursor, cursor, 1), None, [], cursor, None)
        firings.append((state, firing))
        runs += len(firing.runs)
        if runs >= MAX_BULK or time.monotonic() > deadline:
            break
    return firings


def _without_runs(firings: Sequence[tuple[ScheduleState, Firing]]) -> list[Entry]:
    entries = []
    for state, firing in firings:
        if firing.missed:
            entries.append(Entry(state.job_id, "missed", *firing.missed, None))
        if firing.skipped:
            entries.append(Entry(state.job_id, "skipped", *firing.skipped, state.last_run_id))
    return entries


def _misses(firings: Sequence[tuple[ScheduleState, Firing]]) -> list[Occurrence]:
    return [
        Occurrence(state.job_id, None, span.size, f"The last was due at {span.last:%F %T %Z}.")
        for state, firing in firings
        if (span := firing.missed)
    ]


def _order(tick: datetime, jitter_ms: int) -> Order:
    options = RunOptions(delay_ms=random.randint(0, jitter_ms)) if jitter_ms else _AT_ONCE
    return Order(options, [None], Overrides(tick=tick))
