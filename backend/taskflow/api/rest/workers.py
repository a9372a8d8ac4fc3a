"""The fleet."""

from typing import Annotated

from litestar import get
from litestar.params import PathParameter, QueryParameter

from taskflow.api.rest.request import Call, Cursor, Limit
from taskflow.domain.documents import Page
from taskflow.domain.workers import Server, Worker, WorkerLine, WorkerRun, WorkerSample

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


@get("/workers/{worker:str}/runs")
async def list_worker_runs(request: Call, worker: WorkerReference) -> Page[WorkerRun]:
    """All that it is executing now, the longest-running first."""
    return await request.use.workers.current_runs(worker)


@get("/worker-samples")
async def list_worker_samples(
    request: Call,
    worker: Annotated[
        str | None, QueryParameter(description="An ID or a name. By default, every live worker.")
    ] = None,
    minutes: Annotated[int, QueryParameter(ge=1, le=1440)] = 60,
) -> Page[WorkerSample]:
    """CPU and memory in the last minutes, oldest first, merged into about 120 points a worker."""
    return await request.use.workers.samples(worker, minutes)


@get("/server")
async def get_server(request: Call) -> Server:
    """The version of the server that answers, and when it started."""
    return request.use.server


handlers = [
    list_workers,
    get_worker,
    get_worker_logs,
    list_worker_runs,
    list_worker_samples,
    get_server,
]
