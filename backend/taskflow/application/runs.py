"""What people ask of runs: who may, which runs are meant, and what the audit log is told."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial

import msgspec

from taskflow.application.audit import Audit
from taskflow.application.catalog import Catalog
from taskflow.application.intervening import Intervening
from taskflow.application.orders import Receipt
from taskflow.application.paging import id_cursor, page_of, pair_cursor
from taskflow.application.ports.definitions import Transactions
from taskflow.application.ports.runs import RunControl, RunReader
from taskflow.application.progression import Progression
from taskflow.application.results import Results
from taskflow.domain.audit import Deed
from taskflow.domain.documents import Page, parse_id
from taskflow.domain.errors import Conflict, Forbidden
from taskflow.domain.logs import LogLine
from taskflow.domain.privilege import shown_to
from taskflow.domain.runs import (
    FINISHED,
    UNFINISHED,
    Run,
    RunFilter,
    RunResult,
    RunStatus,
    RunSummary,
    no_run,
)
from taskflow.domain.users import Actor, Role

# Bulk actions commit in steps, so that none holds many locks for long.
_STEP = 2000

_Act = Callable[[Sequence[int]], Awaitable[list[int]]]


class Runs:
    def __init__(
        self,
        reader: RunReader,
        control: RunControl,
        database: Transactions,
        catalog: Catalog,
        intervening: Intervening,
        progression: Progression,
        results: Results,
        audit: Audit,
    ) -> None:
        self._reader = reader
        self._control = control
        self._database = database
        self._catalog = catalog
        self._intervening = intervening
        self._progression = progression
        self._results = results
        self._audit = audit

    async def show(self, actor: Actor, run_id: str) -> Run:
        run = await self.get(run_id)
        actor.check_reaches(run.job_id)
        run.overrides = shown_to(actor, run.overrides)
        # Only admins see a rule's recipients: a Slack URL is a credential.
        if run.trigger == "alert" and not actor.holds(Role.ADMIN):
            run.overrides = msgspec.structs.replace(run.overrides, config=None)
        return run

    async def get(self, run_id: str) -> Run:
        run = await self._reader.get(parse_id(run_id, "run"))
        if run is None:
            raise no_run(run_id)
        return run

    async def of_receipt(self, receipt: Receipt) -> Run:
        """A key can outlast its run. A repeat then makes no second run, and has none to show."""
        run = receipt.as_run() or await self._reader.get(receipt.ids[0])
        if run is None:
            raise Conflict(
                f"this request already made run {receipt.ids[0]}, which has finished and is no "
                "longer kept: use a new key to run it again"
            )
        run.runs_ahead = None  # As in the first answer, which does not stop to count them.
        return run

    async def result(self, actor: Actor, run_id: str, timeout: float = 0) -> RunResult:
        """Once the run has finished, or as it is when the time is up."""
        await self.check_reaches(actor, run_id)
        return await (
            self._results.wait(run_id, timeout) if timeout else self._results.current(run_id)
        )

    async def check_reaches(self, actor: Actor, run_id: str) -> None:
        if actor.job_ids is not None:
            actor.check_reaches((await self._summary(run_id)).job_id)

    async def any_match(self, where: RunFilter) -> bool:
        return bool(await self._reader.page(where, None, 1))

    async def page(
        self, actor: Actor, where: RunFilter, cursor: str | None, limit: int
    ) -> Page[RunSummary]:
        where = _within_reach(actor, where)
        rows = await self._reader.page(where, id_cursor(cursor) if cursor else None, limit + 1)
        return page_of(rows, limit, lambda run: run.id)

    async def logs(
        self, actor: Actor, run_id: str, cursor: str | None, limit: int
    ) -> Page[LogLine]:
        await self.check_reaches(actor, run_id)
        rows = await self._reader.logs(parse_id(run_id, "run"), pair_cursor(cursor), limit + 1)
        if not rows and not await self._reader.results([int(run_id)]):
            raise no_run(run_id)
        return page_of(rows, limit, lambda row: f"{row.attempt}-{row.line}")

    async def cancel(self, actor: Actor, run_id: str) -> Run:
        """A running run stays `running` until its code has really stopped."""
        actor.require_on_own_jobs(Role.OPERATOR, "cancel runs")
        cancelled = await self._for_one(actor, "run.cancel", run_id, self._intervening.cancel)
        run = await self.show(actor, run_id)
        if not cancelled and run.status is not RunStatus.CANCELLED:
            raise Conflict(f"run {run_id} has already finished: it is {run.status}")
        return run

    async def retry(self, actor: Actor, run_id: str, payload: str | None = None) -> Run:
        actor.require_on_own_jobs(Role.OPERATOR, "retry runs")
        action = "run.retry" if payload is None else "run.retry_with_payload"
        reopened = await self._for_one(
            actor, action, run_id, partial(self._intervening.reopen, actor, payload=payload)
        )
        run = await self.show(actor, run_id)
        if not reopened:
            why = await self._intervening.obstacle(actor, run)
            raise Conflict(f"run {run_id} cannot be retried: {why}")
        return run

    async def cancel_matching(self, actor: Actor, where: RunFilter) -> int:
        actor.require_on_own_jobs(Role.OPERATOR, "cancel runs")
        # A run that was chosen as unstarted may start before its turn comes.
        spare_running = bool(where.statuses) and RunStatus.RUNNING not in where.statuses
        return await self._for_each(
            actor,
            "run.cancel",
            where,
            UNFINISHED,
            partial(self._intervening.cancel, spare_running=spare_running),
        )

    async def retry_matching(self, actor: Actor, where: RunFilter) -> int:
        actor.require_on_own_jobs(Role.OPERATOR, "retry runs")
        return await self._for_each(
            actor, "run.retry", where, FINISHED, partial(self._intervening.reopen, actor)
        )

    async def purge_dead_letters(self, actor: Actor, where: RunFilter) -> int:
        actor.require_on_own_jobs(Role.OPERATOR, "purge dead letters")
        dead = [RunStatus.DEAD_LETTERED]
        return await self._for_each(
            actor, "run.purge", where, dead, self._control.purge_dead_letters
        )

    async def _summary(self, run_id: str) -> RunSummary:
        found = await self._reader.page(RunFilter(ids=(parse_id(run_id, "run"),)), None, 1)
        if not found:
            raise no_run(run_id)
        return found[0]

    async def _for_one(self, actor: Actor, action: str, run_id: str, act: _Act) -> bool:
        run = await self._summary(run_id)
        actor.check_reaches(run.job_id)
        if not await self._progression.within_reach(actor, [int(run.id)]):
            raise Forbidden(f"run {run.id} is in a workflow with jobs beyond the key {actor.key}")
        async with self._database.transaction():
            if not await act([int(run.id)]):
                return False
            before = {"job": run.job, "status": run.status}
            await self._audit.record(actor, action, run.id, before)
        return True

    async def _for_each(
        self, actor: Actor, action: str, where: RunFilter, eligible: Sequence[RunStatus], act: _Act
    ) -> int:
        chosen, where = where, _within_reach(actor, where)
        statuses = tuple(s for s in eligible if not where.statuses or s in where.statuses)
        where = msgspec.structs.replace(where, statuses=statuses)
        # Stop at today's newest match, or a busy producer could keep this going for ever.
        newest = await self._reader.page(where, None, 1) if statuses else []
        last = int(newest[0].id) if newest else 0
        count = after = 0
        entry = None
        while after < last and (ids := await self._reader.ids(where, after, _STEP)):
            step = await self._progression.within_reach(actor, [i for i in ids if i <= last])
            async with self._database.transaction():
                if step and (done := await act(step)):
                    count += len(done)
                    deed = await self._bulk_deed(action, chosen, count)
                    entry = await self._audit.record_progress(actor, entry, deed)
            after = ids[-1]
        return count

    async def _bulk_deed(self, action: str, where: RunFilter, count: int) -> Deed:
        subject = where.queue or "runs"
        if where.job_id:
            subject = (await self._catalog.plans([where.job_id]))[where.job_id].job.name
        chosen = {name: part for name, part in msgspec.to_builtins(where).items() if part}
        return Deed(action, subject, None, chosen | {"count": count})


def _within_reach(actor: Actor, where: RunFilter) -> RunFilter:
    if where.job_id is None:
        return msgspec.structs.replace(where, job_ids=actor.reach)
    actor.check_reaches(where.job_id)
    return where
