"""Workflows, and what their steps returned."""

from typing import Annotated

from litestar import get, post
from litestar.params import (
    FromPath,
    FromQuery,
    HeaderParameter,
    JSONBody,
    PathParameter,
    QueryParameter,
)

from taskflow.api.rest.enqueue import unquoted
from taskflow.api.rest.request import Call, Cursor, Limit
from taskflow.api.rest.runs import RunId, WaitMs
from taskflow.application.enqueuing import MAX_BULK_BYTES
from taskflow.domain.documents import Page
from taskflow.domain.workflows import (
    StepResult,
    Workflow,
    WorkflowRequest,
    WorkflowStatus,
    WorkflowSummary,
)

WorkflowId = Annotated[str, PathParameter(title="The workflow's ID")]
WorkflowKey = Annotated[
    str | None,
    HeaderParameter(
        name="Idempotency-Key",
        description="A repeat with the same key and body returns the first workflow.",
    ),
]


@post("/workflows", request_max_body_size=MAX_BULK_BYTES)
async def submit_workflow(
    request: Call, data: JSONBody[WorkflowRequest], key: WorkflowKey = None
) -> Workflow:
    """All of it or nothing: up to 1,000 steps and 200,000 runs."""
    made = await request.use.submitting.submit_request(request.user, data, unquoted(key))
    return await request.use.workflows.get(made)


@get("/workflows")
async def list_workflows(
    request: Call,
    status: FromQuery[WorkflowStatus | None] = None,
    cursor: Cursor = None,
    limit: Limit = 50,
) -> Page[WorkflowSummary]:
    """Newest first."""
    return await request.use.workflows.page(request.user, status, cursor, limit)


@get("/workflows/{workflow:str}")
async def get_workflow(request: Call, workflow: WorkflowId, wait_ms: WaitMs = 0) -> Workflow:
    return await request.use.workflows.show(request.user, workflow, wait_ms / 1000)


@post("/workflows/{workflow:str}/cancel", status_code=200)
async def cancel_workflow(request: Call, workflow: WorkflowId) -> Workflow:
    """It stays `running` until the code of its running runs has stopped."""
    return await request.use.workflows.cancel(request.user, workflow)


@post("/workflows/{workflow:str}/retry", status_code=200)
async def retry_workflow(request: Call, workflow: WorkflowId) -> Workflow:
    """Reopen the runs that failed, were cancelled or were skipped."""
    return await request.use.workflows.retry(request.user, workflow)


@get("/workflows/{workflow:str}/steps/{step:str}/results")
async def get_step_results(
    request: Call,
    workflow: WorkflowId,
    step: FromPath[str],
    unsuccessful: Annotated[
        bool, QueryParameter(description="Only runs that finished without succeeding.")
    ] = False,
    cursor: Cursor = None,
    limit: Limit = 100,
) -> Page[StepResult]:
    """In the order of the payloads. A page of large results may hold fewer than `limit`."""
    await request.use.workflows.check_reaches(request.user, workflow)
    return await request.use.step_results.of_step(workflow, step, cursor, limit, unsuccessful)


@get("/runs/{run:str}/parents")
async def get_parent_results(
    request: Call,
    run: RunId,
    step: Annotated[str | None, QueryParameter(description="Only this parent.")] = None,
    cursor: Cursor = None,
    limit: Limit = 100,
) -> Page[StepResult]:
    """The runs that it waits for in its workflow, with their results."""
    return await request.use.step_results.of_runs_parents(run, step, cursor, limit)


handlers = [
    submit_workflow,
    list_workflows,
    get_workflow,
    cancel_workflow,
    retry_workflow,
    get_step_results,
    get_parent_results,
]
