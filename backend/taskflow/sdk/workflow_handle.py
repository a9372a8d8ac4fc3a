"""A workflow that an application has submitted."""

from typing import TYPE_CHECKING, Any, TypeVar, overload

import msgspec

from taskflow.domain.documents import MAX_PAGE
from taskflow.domain.durations import Duration, to_ms
from taskflow.domain.errors import NotFound, RunFailed
from taskflow.domain.users import LOCAL_ADMIN
from taskflow.domain.workflows import Workflow
from taskflow.sdk.link import Link

if TYPE_CHECKING:
    from taskflow.sdk.workflow_builder import Step

R = TypeVar("R")


class WorkflowHandle:
    def __init__(self, workflow_id: str, link: Link, last: "Step[Any] | None" = None) -> None:
        self.id = workflow_id
        self._link = link
        self._last = last

    def __repr__(self) -> str:
        return f"WorkflowHandle({self.id!r})"

    async def wait(self, timeout: Duration | None = None) -> Workflow:
        """Until it has finished, however that went. Raises `TimeoutError` after `timeout`."""
        return await self._wait(timeout, None)

    @overload
    async def result(self, step: "Step[R]", *, timeout: Duration | None = None) -> R: ...
    @overload
    async def result(self, step: str | None = None, *, timeout: Duration | None = None) -> Any: ...

    async def result(
        self, step: "Step[Any] | str | None" = None, *, timeout: Duration | None = None
    ) -> Any:
        """Wait for a step's return value, or a batch's as a list.

        With no step, wait for all of them and return the last one's. Raises `RunFailed` for a run
        that did not succeed. After `timeout` it raises `TimeoutError`, and the workflow goes on.
        """
        awaited = step if step is None or isinstance(step, str) else step.name
        workflow = await self._wait(timeout, awaited)
        results = (await self._link.services()).step_results
        spoilt = [
            s for s in workflow.steps if awaited in (None, s.name) and s.status != "succeeded"
        ]
        # A failure says more than a cancellation that it may have led to.
        for each in sorted(spoilt, key=lambda each: each.status != "failed"):
            for run in (await results.of_step(self.id, each.name, None, 1, True)).items:
                raise RunFailed(run.id, run.status, run.error)
        step = step or self._last or workflow.steps[-1].name
        name = step if isinstance(step, str) else step.name
        decode = msgspec.json.decode if isinstance(step, str) else step.work.decode
        values: list[Any] = []
        cursor: str | None = ""
        while cursor is not None:
            page = await results.of_step(self.id, name, cursor, MAX_PAGE)
            values += [decode(run.result) for run in page.items]
            cursor = page.next_cursor
        return values[0] if any(s.name == name and s.run_id for s in workflow.steps) else values

    async def info(self) -> Workflow:
        """As it is now, with each step's status and counts."""
        return await (await self._link.services()).workflows.get(self.id)

    async def cancel(self) -> Workflow:
        return await (await self._link.services()).workflows.cancel(LOCAL_ADMIN, self.id)

    async def retry(self) -> Workflow:
        """Reopen the runs that failed, were cancelled or were skipped."""
        return await (await self._link.services()).workflows.retry(LOCAL_ADMIN, self.id)

    @overload
    def result_sync(self, step: "Step[R]", *, timeout: Duration | None = None) -> R: ...
    @overload
    def result_sync(self, step: str | None = None, *, timeout: Duration | None = None) -> Any: ...

    def result_sync(self, step: Any = None, *, timeout: Duration | None = None) -> Any:
        return self._link.run_sync(self.result(step, timeout=timeout))

    def wait_sync(self, timeout: Duration | None = None) -> Workflow:
        return self._link.run_sync(self.wait(timeout))

    def info_sync(self) -> Workflow:
        return self._link.run_sync(self.info())

    def cancel_sync(self) -> Workflow:
        return self._link.run_sync(self.cancel())

    def retry_sync(self) -> Workflow:
        return self._link.run_sync(self.retry())

    async def _wait(self, timeout: Duration | None, step: str | None) -> Workflow:
        seconds = None if timeout is None else to_ms(timeout, "timeout") / 1000
        workflow = await (await self._link.services()).workflows.wait(self.id, seconds, step)
        awaited = [each for each in workflow.steps if step in (None, each.name)]
        if not awaited:
            raise NotFound(f"there is no step {step!r} in workflow {self.id}")
        if any(each.counts.unfinished for each in awaited) or not (step or workflow.finished_at):
            raise TimeoutError(f"workflow {self.id} is still running")
        return workflow
