"""Job definitions. `{job}` is an ID or a name."""

from typing import Annotated, Any

from litestar import delete, get, patch, post
from litestar.params import FromPath, FromQuery, JSONBody, QueryParameter

from taskflow.api.rest.request import Call, Cursor, Limit
from taskflow.domain.documents import Page
from taskflow.domain.jobs import Job, JobDefinition, JobFilter, JobStatus
from taskflow.domain.percentiles import Percentiles


@get("/jobs")
async def list_jobs(
    request: Call,
    q: Annotated[str | None, QueryParameter(description="Part of the name.")] = None,
    status: FromQuery[JobStatus | None] = None,
    queue: FromQuery[str | None] = None,
    offset: Annotated[int, QueryParameter(ge=0, le=10_000_000)] = 0,
    cursor: Cursor = None,
    limit: Limit = 100,
) -> Page[Job]:
    """In order of name."""
    return await request.use.jobs.page(
        request.user, JobFilter(q, status, queue), cursor, offset, limit
    )


@post("/jobs")
async def create_job(request: Call, data: JSONBody[JobDefinition]) -> Job:
    return await request.use.jobs.create(request.user, data)


@get("/jobs/{job:str}")
async def get_job(request: Call, job: FromPath[str]) -> Job:
    return await request.use.jobs.show(request.user, job)


@patch("/jobs/{job:str}")
async def update_job(request: Call, job: FromPath[str], data: JSONBody[dict[str, Any]]) -> Job:
    """A JSON merge patch: objects merge and null resets. `payload` is replaced whole."""
    return await request.use.jobs.update(request.user, job, data)


@delete("/jobs/{job:str}")
async def remove_job(request: Call, job: FromPath[str]) -> None:
    """Cancels its unfinished runs, and keeps its history."""
    await request.use.jobs.remove(request.user, job)


@post("/jobs/{job:str}/pause", status_code=200)
async def pause_job(request: Call, job: FromPath[str]) -> Job:
    """Running runs finish. The others, and new ones, wait."""
    return await request.use.jobs.pause(request.user, job)


@post("/jobs/{job:str}/resume", status_code=200)
async def resume_job(request: Call, job: FromPath[str]) -> Job:
    return await request.use.jobs.resume(request.user, job)


@get("/jobs/{job:str}/durations")
async def get_job_durations(request: Call, job: FromPath[str]) -> Percentiles:
    """Over its latest 1,000 finished runs, less those that were cancelled."""
    return await request.use.durations.of_job(int((await request.use.jobs.get(job)).id))


handlers = [
    list_jobs,
    create_job,
    get_job,
    update_job,
    remove_job,
    pause_job,
    resume_job,
    get_job_durations,
]
