"""The dead-letter queue: runs that failed for good, until someone retries or purges them."""

from typing import Annotated

import msgspec
from litestar import get, post
from litestar.params import FromQuery, JSONBody, PathParameter, QueryParameter

from taskflow.api.rest.request import Call, Cursor, Limit
from taskflow.domain.dead_letters import DeadLetterGroup
from taskflow.domain.documents import Page, convert
from taskflow.domain.errors import InvalidInput
from taskflow.domain.replays import Replay, ReplayRequest
from taskflow.domain.runs import Affected, RunFilter, RunStatus, RunSummary, Selection

GroupId = Annotated[str, PathParameter(title="The group's ID")]
ReplayId = Annotated[str, PathParameter(title="The replay's ID")]
InGroup = Annotated[str | None, QueryParameter(description="A group's ID.")]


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
    group: InGroup = None,
    cursor: Cursor = None,
    limit: Limit = 50,
) -> Page[RunSummary]:
    chosen = convert({"job": job, "queue": queue, "group": group, "all": True}, Selection)
    where = await _dead_letters(request, chosen)
    return await request.use.runs.page(request.user, where, cursor, limit)


@post("/dlq/retry", status_code=200)
async def retry_dead_letters(request: Call, data: JSONBody[Selection]) -> Affected:
    where = await _dead_letters(request, data)
    return Affected(await request.use.runs.retry_matching(request.user, where))


@post("/dlq/purge", status_code=200)
async def purge_dead_letters(request: Call, data: JSONBody[Selection]) -> Affected:
    """Delete them, with their attempts and logs."""
    where = await _dead_letters(request, data)
    return Affected(await request.use.runs.purge_dead_letters(request.user, where))


@get("/dlq/groups")
async def list_groups(
    request: Call,
    job: FromQuery[str | None] = None,
    queue: FromQuery[str | None] = None,
    cursor: Cursor = None,
    limit: Limit = 50,
) -> Page[DeadLetterGroup]:
    """Dead letters that failed in the same way, the largest group first."""
    return await request.use.groups.page(await request.use.jobs.id_of(job), queue, cursor, limit)


@get("/dlq/groups/{group:str}")
async def get_group(request: Call, group: GroupId) -> DeadLetterGroup:
    return await request.use.groups.get(group)


@post("/dlq/groups/{group:str}/replay")
async def start_replay(request: Call, group: GroupId, data: JSONBody[ReplayRequest]) -> Replay:
    """Retry a canary, then the rest at a rate. It halts if the error returns."""
    return await request.use.replays.start(request.user, group, data)


@get("/dlq/replays")
async def list_replays(
    request: Call, group: InGroup = None, cursor: Cursor = None, limit: Limit = 50
) -> Page[Replay]:
    """Newest first."""
    return await request.use.replays.page(group, cursor, limit)


@get("/dlq/replays/{replay:str}")
async def get_replay(request: Call, replay: ReplayId) -> Replay:
    return await request.use.replays.get(replay)


@post("/dlq/replays/{replay:str}/stop", status_code=200)
async def stop_replay(request: Call, replay: ReplayId) -> Replay:
    """The runs that it has sent go on."""
    return await request.use.replays.stop(request.user, replay)


handlers = [
    list_dead_letters,
    retry_dead_letters,
    purge_dead_letters,
    list_groups,
    get_group,
    start_replay,
    list_replays,
    get_replay,
    stop_replay,
]
