"""Reading, awaiting, cancelling and retrying workflows."""

import asyncio
import contextlib

import msgspec

from taskflow.application.audit import Audit
from taskflow.application.intervening import Intervening
from taskflow.application.paging import id_cursor, page_of
from taskflow.application.ports.definitions import Transactions
from taskflow.application.ports.runs import RunReader
from taskflow.application.ports.workflows import WorkflowReader, WorkflowStore
from taskflow.application.progression import chunks
from taskflow.application.runs import Runs
from taskflow.domain.documents import Page, parse_id
from taskflow.domain.errors import Conflict, NotFound, Unavailable
from taskflow.domain.runs import RunFilter, RunSummary
from taskflow.domain.users import Actor, Role
from taskflow.domain.workflows import StepKey, Workflow, WorkflowStatus, WorkflowSummary, step_in

_FIRST_PAUSE = 0.004
_LONGEST_PAUSE = 0.25


class Workflows:
    def __init__(
        self,
        store: WorkflowStore,
        views: WorkflowReader,
        database: Transactions,
        reader: RunReader,
        runs: Runs,
        intervening: Intervening,
        audit: Audit,
    ) -> None:
        self._store = store
        self._views = views
        self._database = database
        self._reader = reader
        self._runs = runs
        self._intervening = intervening
        self._audit = audit

    async def show(self, actor: Actor, workflow: str, timeout: float = 0) -> Workflow:
        await self.check_reaches(actor, workflow)
        return await self.wait(workflow, timeout)

    async def check_reaches(self, actor: Actor, workflow: str) -> None:
        """A limited key has to reach the job of every step."""
        if actor.job_ids is not None:
            for step in (await self.get(workflow)).steps:
                actor.check_reaches(step.job_id)

    async def get(self, workflow: str) -> Workflow:
        summary = await self._summary(workflow)
        steps = await self._views.steps(int(summary.id))
        return Workflow(**msgspec.structs.asdict(summary), steps=steps)

    async def page(
        self, actor: Actor, status: WorkflowStatus | None, cursor: str | None, limit: int
    ) -> Page[WorkflowSummary]:
        before = id_cursor(cursor) if cursor else None
        rows = await self._views.page(status, before, limit + 1, actor.reach)
        return page_of(rows, limit, lambda workflow: workflow.id)

    async def wait(self, workflow: str, timeout: float | None, step: str | None = None) -> Workflow:
        """Once it, or that step, has finished; or as it is when the time is up."""
        loop, pause = asyncio.get_running_loop(), _FIRST_PAUSE
        deadline = loop.time() + (float("inf") if timeout is None else timeout)
        while (left := deadline - loop.time()) > 0:
            # The workflow outlasts an outage, and so does the wait.
            with contextlib.suppress(Unavailable):
                if await self._has_finished(workflow, step):
                    break
            await asyncio.sleep(min(pause, left))
            pause = min(pause * 1.5, _LONGEST_PAUSE)
        return await self.get(workflow)

    async def cancel(self, actor: Actor, workflow: str) -> Workflow:
        """Every unfinished run, also of steps that would have run whatever became of the others."""
        actor.require_on_own_jobs(Role.OPERATOR, "cancel workflows")
        await self.check_reaches(actor, workflow)
        workflow_id = parse_id(workflow, "workflow")
        async with self._database.transaction(hot=True):
            await self._store.lock([workflow_id])
            keys = [s.key for s in await self._store.states(workflow_id) if s.counts.unfinished]
            count, reason = 0, "its workflow was cancelled"
            # Last first, so that no step is released or skipped meanwhile.
            for chunk in reversed(list(chunks(await self._store.run_ids(keys)))):
                count += len(await self._intervening.cancel(chunk, reason=reason))
            await self._record(actor, "workflow.cancel", workflow_id, count)
        found = await self.get(workflow)
        if not count and found.status is not WorkflowStatus.CANCELLED:
            raise Conflict(f"workflow {workflow} has already finished: it has {found.status}")
        return found

    async def retry(self, actor: Actor, workflow: str) -> Workflow:
        """Reopen the runs that failed, were cancelled or were skipped. The others stand."""
        actor.require_on_own_jobs(Role.OPERATOR, "retry workflows")
        await self.check_reaches(actor, workflow)
        workflow_id = parse_id(workflow, "workflow")
        async with self._database.transaction(hot=True):
            await self._store.lock([workflow_id])
            steps = await self._store.states(workflow_id)
            keys = [step.key for step in steps if step.counts.failed or step.counts.cancelled]
            ids = []
            for chunk in chunks(await self._store.run_ids(keys)):
                fates = await self._store.fates(chunk)
                ids += [i for i, fate in fates.items() if fate in ("failed", "cancelled")]
            count = 0
            for chunk in chunks(sorted(ids)):
                count += len(await self._intervening.reopen(actor, chunk))
            await self._record(actor, "workflow.retry", workflow_id, count)
        found = await self.get(workflow)
        if not count:
            why = "nothing in it has failed or was cancelled"
            if keys:
                why = "the runs that it needs were purged, lost their jobs, or take an admin"
            raise Conflict(f"workflow {workflow} cannot be retried: {why}")
        return found

    async def unmet_parents(self, run_id: int | str, limit: int) -> tuple[int, list[RunSummary]]:
        """How many runs of its parent steps have yet to finish, and the oldest of them."""
        key = step_in((await self._runs.get(str(run_id))).overrides)
        if key is None:
            return 0, []
        steps = await self._store.with_parents([key])
        unmet = [parent for parent in steps[key].parents if steps[parent].counts.unfinished]
        ids = await self._store.unfinished(unmet, limit)
        oldest = await self._reader.page(RunFilter(ids=tuple(ids)), None, limit)
        return sum(steps[parent].counts.unfinished for parent in unmet), oldest[::-1]

    async def _record(self, actor: Actor, action: str, workflow_id: int, count: int) -> None:
        if count:
            await self._audit.record(actor, action, str(workflow_id), None, {"count": count})

    async def _has_finished(self, workflow: str, step: str | None) -> bool:
        summary = await self._summary(workflow)
        if step is None or summary.finished_at:
            return summary.finished_at is not None
        key = StepKey(int(summary.id), step)
        state = (await self._store.with_parents([key])).get(key)
        return state is None or not state.counts.unfinished

    async def _summary(self, workflow: str) -> WorkflowSummary:
        summary = await self._views.summary(parse_id(workflow, "workflow"))
        if summary is None:
            raise NotFound(f"there is no workflow {workflow}")
        return summary
