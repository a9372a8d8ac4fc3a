"""Runs, their logs and their results."""

from datetime import datetime
from functools import partial
from typing import Annotated

from litestar import get, post
from litestar.di import NamedDependency, Provide
from litestar.openapi import ResponseSpec
from litestar.params import FromQuery, JSONBody, PathParameter, QueryParameter, SkipValidation
from litestar.response import Stream

from taskflow.api.rest.request import Call, Cursor, Limit
from taskflow.api.rest.run_files import CSV, TEXT, log_file, runs_file
from taskflow.domain.documents import Page, convert
from taskflow.domain.logs import LogLine
from taskflow.domain.payloads import check_payload
from taskflow.domain.runs import (
    Affected,
    RetryRequest,
    Run,
    RunFilter,
    RunResult,
    RunSummary,
    Selection,
)

Statuses = Annotated[list[str] | None, QueryParameter(description="Repeated, or comma-separated.")]
RunId = Annotated[str, PathParameter(title="The run's ID")]

WaitMs = Annotated[
    int, QueryParameter(name="waitMs", ge=0, le=60_000, description="How long to wait for the end.")
]
_FILE_PAGE = 1000


async def _filter(
    request: Call,
    job: FromQuery[str | None] = None,
    queue: FromQuery[str | None] = None,
    status: Statuses = None,
    since: Annotated[datetime | None, QueryParameter(description="Created at or after.")] = None,
    until: Annotated[datetime | None, QueryParameter(description="Created before.")] = None,
    key: Annotated[str | None, QueryParameter(description="Their idempotency key.")] = None,
) -> RunFilter:
    statuses = [part for value in status or () for part in value.split(",") if part]
    chosen = {"job": job, "queue": queue, "status": statuses, "since": since, "until": until}
    return await request.use.jobs.run_filter(convert(chosen | {"key": key, "all": True}, Selection))


_FILTERED = {"where": Provide(_filter)}
Where = NamedDependency[SkipValidation[RunFilter]]


def _file_of(media_type: str, description: str) -> dict[int, ResponseSpec]:
    return {200: ResponseSpec(str, False, description, media_type)}


@get("/runs", dependencies=_FILTERED)
async def list_runs(
    request: Call, where: Where, cursor: Cursor = None, limit: Limit = 50
) -> Page[RunSummary]:
    """Newest first."""
    return await request.use.runs.page(request.user, where, cursor, limit)


@get("/runs.csv", dependencies=_FILTERED, responses=_file_of(CSV, "A row for each run."))
async def export_runs(request: Call, where: Where) -> Stream:
    """Every run that matches, newest first, for a spreadsheet."""
    return await runs_file(partial(request.use.runs.page, request.user, where, limit=_FILE_PAGE))


@get("/runs/{run:str}")
async def get_run(request: Call, run: RunId) -> Run:
    """With its attempts and the last 100 lines of its log."""
    return await request.use.runs.show(request.user, run)


@get("/runs/{run:str}/result")
async def get_result(request: Call, run: RunId, wait_ms: WaitMs = 0) -> RunResult:
    return await request.use.runs.result(request.user, run, wait_ms / 1000)


@get("/runs/{run:str}/logs")
async def get_logs(
    request: Call,
    run: RunId,
    cursor: Annotated[
        str | None, QueryParameter(description="`<attempt>-<line>` to go on after.")
    ] = None,
    limit: Annotated[int, QueryParameter(ge=1, le=10_000)] = 1000,
) -> Page[LogLine]:
    return await request.use.runs.logs(request.user, run, cursor, limit)


@get("/runs/{run:str}/logs.txt", responses=_file_of(TEXT, "The log as it was written."))
async def download_log(request: Call, run: RunId) -> Stream:
    """The whole log, of every attempt."""
    return await log_file(run, partial(request.use.runs.logs, request.user, run, limit=_FILE_PAGE))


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
    export_runs,
    get_run,
    get_result,
    get_logs,
    download_log,
    cancel_run,
    retry_run,
    cancel_runs,
    retry_runs,
]
