"""The fleet."""

from litestar import get

from taskflow.api.rest.request import Call, Cursor, Limit
from taskflow.application.paging import id_cursor, page_of
from taskflow.domain.documents import Page
from taskflow.domain.workers import Worker


@get("/workers")
async def list_workers(request: Call, cursor: Cursor = None, limit: Limit = 100) -> Page[Worker]:
    """Live workers, and those that stopped or were lost within a day. Newest first."""
    rows = await request.use.workers.page(id_cursor(cursor) if cursor else None, limit + 1)
    return page_of(rows, limit, lambda worker: worker.id)


handlers = [list_workers]
