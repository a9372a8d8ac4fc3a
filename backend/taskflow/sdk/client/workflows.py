"""Workflows."""

from collections.abc import Iterator, Mapping
from typing import Any

from taskflow.domain.durations import Duration
from taskflow.domain.workflows import StepResult, Workflow, WorkflowSummary
from taskflow.sdk.client.transport import Resource, segment
from taskflow.sdk.client.waiting import long_polls


class Workflows(Resource):
    def submit(
        self, workflow: Mapping[str, Any], *, idempotency_key: str | None = None
    ) -> Workflow:
        """`workflow` has a `name` and `steps`, as in a file."""
        return self._http.post("workflows", Workflow, dict(workflow), idempotency_key)

    def get(self, workflow: str) -> Workflow:
        return self._http.get(_path(workflow), Workflow)

    def wait(self, workflow: str, timeout: Duration | None = None) -> Workflow:
        """Until it has finished, however that went. Raises `TimeoutError` after `timeout`."""
        for wait_ms in long_polls(timeout):
            found = self._http.get(_path(workflow), Workflow, waitMs=wait_ms)
            if found.finished_at:
                return found
        raise TimeoutError(f"workflow {workflow} is still running")

    def cancel(self, workflow: str) -> Workflow:
        return self._http.post(f"{_path(workflow)}/cancel", Workflow)

    def retry(self, workflow: str) -> Workflow:
        """Reopen the runs that failed, were cancelled or were skipped."""
        return self._http.post(f"{_path(workflow)}/retry", Workflow)

    def results(
        self, workflow: str, step: str, *, unsuccessful: bool = False
    ) -> Iterator[StepResult]:
        """In the order of the step's payloads."""
        path = f"{_path(workflow)}/steps/{segment(step)}/results"
        return self._http.items(path, StepResult, None, unsuccessful=unsuccessful)

    def parents(self, run: str, step: str | None = None) -> Iterator[StepResult]:
        """The runs that a run waits for, with their results."""
        return self._http.items(f"runs/{segment(run)}/parents", StepResult, None, step=step)

    def list(
        self, *, status: str | None = None, limit: int | None = None
    ) -> Iterator[WorkflowSummary]:
        """Newest first."""
        return self._http.items("workflows", WorkflowSummary, limit, status=status)


def _path(workflow: str) -> str:
    return f"workflows/{segment(workflow)}"
