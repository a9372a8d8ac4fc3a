"""Live events as a stream of server-sent events."""

from collections.abc import AsyncIterator
from typing import Annotated

import msgspec
from litestar import get
from litestar.background_tasks import BackgroundTask
from litestar.openapi import ResponseSpec
from litestar.params import QueryParameter
from litestar.response import Stream

from taskflow.api.rest.request import Call
from taskflow.application.subscription import Subscription
from taskflow.domain.errors import TaskFlowError
from taskflow.domain.events import EVERYTHING, Event, name_of
from taskflow.domain.problems import problem_of

MEDIA_TYPE = "text/event-stream"
# Well within the minute after which proxies commonly close an idle connection.
KEEP_ALIVE = 15.0

Rooms = Annotated[
    list[str] | None,
    QueryParameter(description="`all` (the default), `run:<id>`, `job:<id>` or `queue:<name>`."),
]
_STREAM = ResponseSpec(
    Event,
    generate_examples=False,
    description="Server-sent events, each with one of these as its data.",
    media_type=MEDIA_TYPE,
)


@get("/events", media_type=MEDIA_TYPE, responses={200: _STREAM})
async def watch_events(request: Call, room: Rooms = None) -> Stream:
    """Follow changes as they happen. A last event, `closed`, says why the server ended it."""
    feed = request.use.feed
    token = request.headers["authorization"].partition(" ")[2].strip()
    subscription = await feed.subscribe(token, room or [EVERYTHING])

    async def unsubscribe() -> None:
        feed.unsubscribe(subscription)

    return Stream(
        _frames(subscription),
        media_type=MEDIA_TYPE,
        headers={"Cache-Control": "no-store", "X-Accel-Buffering": "no"},
        background=BackgroundTask(unsubscribe),
    )


async def _frames(subscription: Subscription) -> AsyncIterator[bytes]:
    yield b": subscribed\n\n"
    try:
        while True:
            events = await subscription.take(KEEP_ALIVE)
            yield b"".join(_frame(name_of(e), e) for e in events) or b": keep-alive\n\n"
    except TaskFlowError as error:
        yield _frame("closed", problem_of(error))


def _frame(name: str, data: msgspec.Struct) -> bytes:
    return b"event: %s\ndata: %s\n\n" % (name.encode(), msgspec.json.encode(data))


handlers = [watch_events]
