"""The dead-letter queue: runs that failed for good, until someone retries or purges them."""

import msgspec
from litestar import get, post
from litestar.params import FromQuery, JSONBody

from taskflow.api.rest.request import Call, Cursor, Limit
from taskflow.domain.documents import Page
from taskflow.domain.errors import InvalidInput
from taskflow.domain.runs import Affected, RunFilter, RunStatus, RunSummary, Selection


async def _dead_letters(request: Call, selection: Selection) -> RunFilter:
    if selection.status:
        raise InvalidInput("status", "does not apply here: every run in the DLQ is dead_lettered")
    where = await request.use.jobs.run_filter(selection)
    return msgspec.structs.replace(where, statuses=(RunStatus.DEAD_LETTERED,))


@get("/dlq")
async def list_dead_letters(
    request: Call,
    job: FromQuery[str | None] = None,
    queue: FromQuery[str | None] = None,
    cursor: Cursor = None,
    limit: Limit = 50,
) -> Page[RunSummary]:
    where = await _dead_letters(request, Selection(job=job, queue=queue, all=True))
    return await request.use.runs.page(where, cursor, limit)


@post("/dlq/retry", status_code=200)
async def retry_dead_letters(request: Call, data: JSONBody[Selection]) -> Affected:
    where = await _dead_letters(request, data)
    return Affected(await request.use.runs.retry_matching(request.user, where))


@post("/dlq/purge", status_code=200)
async def purge_dead_letters(request: Call, data: JSONBody[Selection]) -> Affected:
    """Delete them, with their attempts and logs."""
    where = await _dead_letters(request, data)
    return Affected(await request.use.runs.purge_dead_letters(request.user, where))


handlers = [list_dead_letters, retry_dead_letters, purge_dead_letters]
