"""Schedules, and the ledger of their ticks. `{job}` is an ID or a name."""

from datetime import datetime
from typing import Annotated

from litestar import delete, get, post, put
from litestar.params import FromPath, FromQuery, JSONBody, QueryParameter

from taskflow.api.rest.request import Call, Cursor, Limit
from taskflow.domain.documents import Page
from taskflow.domain.schedules import (
    Backfill,
    BackfillRequest,
    Preview,
    PreviewRequest,
    Schedule,
    ScheduleDefinition,
    ScheduleStatus,
    Tick,
    TickOutcome,
)

Since = Annotated[datetime | None, QueryParameter(description="Recorded at this time or later.")]


@get("/schedules")
async def list_schedules(
    request: Call,
    status: FromQuery[ScheduleStatus | None] = None,
    cursor: Cursor = None,
    limit: Limit = 100,
) -> Page[Schedule]:
    """In order of the jobs' names."""
    return await request.use.schedules.page(status, cursor, limit)


@post("/schedules/preview", status_code=200)
async def preview_schedule(request: Call, data: JSONBody[PreviewRequest]) -> Preview:
    """The ticks that are later than `from`, or than now. Nothing is stored."""
    return await request.use.schedules.preview(data)


@get("/jobs/{job:str}/schedule")
async def get_schedule(request: Call, job: FromPath[str]) -> Schedule:
    return await request.use.schedules.get(job)


@put("/jobs/{job:str}/schedule")
async def set_schedule(
    request: Call, job: FromPath[str], data: JSONBody[ScheduleDefinition]
) -> Schedule:
    """Replaces the whole definition. A paused schedule stays paused."""
    return await request.use.schedules.put(request.user, job, data)


@delete("/jobs/{job:str}/schedule")
async def remove_schedule(request: Call, job: FromPath[str]) -> None:
    """Its runs go on, and its ledger stays."""
    await request.use.schedules.remove(request.user, job)


@post("/jobs/{job:str}/schedule/pause", status_code=200)
async def pause_schedule(request: Call, job: FromPath[str]) -> Schedule:
    """Runs can still be enqueued by hand."""
    return await request.use.schedules.set_paused(request.user, job, True)


@post("/jobs/{job:str}/schedule/resume", status_code=200)
async def resume_schedule(request: Call, job: FromPath[str]) -> Schedule:
    """The time that it spent paused is not caught up."""
    return await request.use.schedules.set_paused(request.user, job, False)


@post("/jobs/{job:str}/backfill", status_code=200)
async def backfill_job(
    request: Call, job: FromPath[str], data: JSONBody[BackfillRequest]
) -> Backfill:
    """Make a run for each past tick in the range that has none, up to 10,000."""
    return await request.use.ticking.backfill(request.user, job, data)


@get("/jobs/{job:str}/ticks")
async def list_job_ticks(
    request: Call,
    job: FromPath[str],
    outcome: FromQuery[TickOutcome | None] = None,
    since: Since = None,
    cursor: Cursor = None,
    limit: Limit = 50,
) -> Page[Tick]:
    """Newest first."""
    return await request.use.ticking.page(job, outcome, since, cursor, limit)


@get("/ticks")
async def list_ticks(
    request: Call,
    outcome: FromQuery[TickOutcome | None] = None,
    since: Since = None,
    cursor: Cursor = None,
    limit: Limit = 50,
) -> Page[Tick]:
    """Of every job, newest first."""
    return await request.use.ticking.page(None, outcome, since, cursor, limit)


handlers = [
    list_schedules,
    preview_schedule,
    get_schedule,
    set_schedule,
    remove_schedule,
    pause_schedule,
    resume_schedule,
    backfill_job,
    list_job_ticks,
    list_ticks,
]
