"""The fleet."""

from typing import Annotated

from litestar import get
from litestar.params import PathParameter, QueryParameter

from taskflow.api.rest.request import Call, Cursor, Limit
from taskflow.domain.documents import Page
from taskflow.domain.workers import Worker, WorkerLine

WorkerReference = Annotated[str, PathParameter(title="The worker's ID or name")]


@get("/workers")
async def list_workers(request: Call, cursor: Cursor = None, limit: Limit = 100) -> Page[Worker]:
    """Live workers, and those that stopped or were lost within a day. Newest first."""
    return await request.use.workers.page(cursor, limit)


@get("/workers/{worker:str}")
async def get_worker(request: Call, worker: WorkerReference) -> Worker:
    return await request.use.workers.get(worker)


@get("/workers/{worker:str}/logs")
async def get_worker_logs(
    request: Call,
    worker: WorkerReference,
    cursor: Annotated[
        str | None, QueryParameter(description="The `id` of the line to go on after.")
    ] = None,
    limit: Limit = 100,
) -> Page[WorkerLine]:
    """The worker's own log, oldest first. With no cursor, its last lines."""
    return await request.use.workers.logs(worker, cursor, limit)


handlers = [list_workers, get_worker, get_worker_logs]
