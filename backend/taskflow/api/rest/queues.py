"""Queues."""

from typing import Any

from litestar import delete, get, patch, post
from litestar.params import FromPath, JSONBody

from taskflow.api.rest.request import Call, Cursor, Limit
from taskflow.domain.documents import Page
from taskflow.domain.queues import QueueDefinition, QueueStats
from taskflow.domain.runs import Affected


@get("/queues")
async def list_queues(request: Call, cursor: Cursor = None, limit: Limit = 100) -> Page[QueueStats]:
    return await request.use.queues.page(request.user, cursor, limit)


@post("/queues")
async def create_queue(request: Call, data: JSONBody[QueueDefinition]) -> QueueStats:
    return await request.use.queues.create(request.user, data)


@get("/queues/{queue:str}")
async def get_queue(request: Call, queue: FromPath[str]) -> QueueStats:
    return await request.use.queues.show(request.user, queue)


@patch("/queues/{queue:str}")
async def update_queue(
    request: Call, queue: FromPath[str], data: JSONBody[dict[str, Any]]
) -> QueueStats:
    """A JSON merge patch: null resets a field."""
    return await request.use.queues.update(request.user, queue, data)


@delete("/queues/{queue:str}")
async def remove_queue(request: Call, queue: FromPath[str]) -> None:
    """Refused while a job or an unfinished run uses it."""
    await request.use.queues.remove(request.user, queue)


@post("/queues/{queue:str}/pause", status_code=200)
async def pause_queue(request: Call, queue: FromPath[str]) -> QueueStats:
    return await request.use.queues.set_paused(request.user, queue, paused=True)


@post("/queues/{queue:str}/resume", status_code=200)
async def resume_queue(request: Call, queue: FromPath[str]) -> QueueStats:
    return await request.use.queues.set_paused(request.user, queue, paused=False)


@post("/queues/{queue:str}/clear", status_code=200)
async def clear_queue(request: Call, queue: FromPath[str]) -> Affected:
    """Cancel the runs that are not running."""
    return Affected(await request.use.queues.clear(request.user, queue))


handlers = [
    list_queues,
    create_queue,
    get_queue,
    update_queue,
    remove_queue,
    pause_queue,
    resume_queue,
    clear_queue,
]
