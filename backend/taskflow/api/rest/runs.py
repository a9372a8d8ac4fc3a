"""Runs, their logs and their results."""

from datetime import datetime
from typing import Annotated

from litestar import get, post
from litestar.params import FromQuery, JSONBody, PathParameter, QueryParameter

from taskflow.api.rest.request import Call, Cursor, Limit
from taskflow.domain.documents import Page, convert
from taskflow.domain.logs import LogLine
from taskflow.domain.payloads import check_payload
from taskflow.domain.runs import Affected, RetryRequest, Run, RunResult, RunSummary, Selection

Statuses = Annotated[list[str] | None, QueryParameter(description="Repeated, or comma-separated.")]
RunId = Annotated[str, PathParameter(title="The run's ID")]


@get("/runs")
async def list_runs(
    request: Call,
    job: FromQuery[str | None] = None,
    queue: FromQuery[str | None] = None,
    status: Statuses = None,
    since: Annotated[datetime | None, QueryParameter(description="Created at or after.")] = None,
    until: Annotated[datetime | None, QueryParameter(description="Created before.")] = None,
    key: Annotated[str | None, QueryParameter(description="Their idempotency key.")] = None,
    cursor: Cursor = None,
    limit: Limit = 50,
) -> Page[RunSummary]:
    """Newest first."""
    statuses = [part for value in status or () for part in value.split(",") if part]
    chosen = {"job": job, "queue": queue, "status": statuses, "since": since, "until": until}
    where = await request.use.jobs.run_filter(
        convert(chosen | {"key": key, "all": True}, Selection)
    )
    return await request.use.runs.page(where, cursor, limit)


@get("/runs/{run:str}")
async def get_run(request: Call, run: RunId) -> Run:
    """With its attempts and the last 100 lines of its log."""
    return await request.use.runs.show(request.user, run)


@get("/runs/{run:str}/result")
async def get_result(
    request: Call,
    run: RunId,
    wait_ms: Annotated[
        int,
        QueryParameter(name="waitMs", ge=0, le=60_000, description="How long to wait for the end."),
    ] = 0,
) -> RunResult:
    results = request.use.results
    return await (results.wait(run, wait_ms / 1000) if wait_ms else results.current(run))


@get("/runs/{run:str}/logs")
async def get_logs(
    request: Call,
    run: RunId,
    cursor: Annotated[
        str | None, QueryParameter(description="`<attempt>-<line>` to go on after.")
    ] = None,
    limit: Annotated[int, QueryParameter(ge=1, le=10_000)] = 1000,
) -> Page[LogLine]:
    return await request.use.runs.logs(run, cursor, limit)


@post("/runs/{run:str}/cancel", status_code=200)
async def cancel_run(request: Call, run: RunId) -> Run:
    """A running run stays `running`, with `cancelRequested`, until its code has stopped."""
    return await request.use.runs.cancel(request.user, run)


@post("/runs/{run:str}/retry", status_code=200)
async def retry_run(request: Call, run: RunId, data: JSONBody[RetryRequest]) -> Run:
    """Reopen a finished run, with its history kept and its attempts renewed."""
    payload = check_payload(bytes(data.payload)) if data.payload else None
    return await request.use.runs.retry(request.user, run, payload)


@post("/runs/cancel", status_code=200)
async def cancel_runs(request: Call, data: JSONBody[Selection]) -> Affected:
    """Cancel the unfinished runs that match."""
    where = await request.use.jobs.run_filter(data)
    return Affected(await request.use.runs.cancel_matching(request.user, where))


@post("/runs/retry", status_code=200)
async def retry_runs(request: Call, data: JSONBody[Selection]) -> Affected:
    """Reopen the finished runs that match."""
    where = await request.use.jobs.run_filter(data)
    return Affected(await request.use.runs.retry_matching(request.user, where))


handlers = [
    list_runs,
    get_run,
    get_result,
    get_logs,
    cancel_run,
    retry_run,
    cancel_runs,
    retry_runs,
]
