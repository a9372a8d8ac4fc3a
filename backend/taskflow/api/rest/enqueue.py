"""New runs."""

import re
from typing import Annotated

from litestar import post
from litestar.params import FromPath, HeaderParameter, JSONBody

from taskflow.api.rest.request import Call
from taskflow.api.rest.shortcut import called_directly
from taskflow.application.enqueuing import MAX_BULK_BYTES
from taskflow.application.orders import Order
from taskflow.domain.runs import (
    BulkCommandRequest,
    BulkRequest,
    CommandRequest,
    Run,
    RunIds,
    RunRequest,
)

IdempotencyKey = Annotated[
    str | None,
    HeaderParameter(
        name="Idempotency-Key",
        description="A repeat with the same key and body makes no new run, for 48 hours.",
    ),
]


def unquoted(key: str | None) -> str | None:
    """The header is a quoted string by its specification, and bare in most clients."""
    # Headers arrive as Latin-1, but a key has to be the same one that the SDK would send.
    key = key and key.encode("latin-1").decode(errors="replace")
    quoted = key and re.fullmatch(r'"(.*)"', key)
    return re.sub(r'\\(["\\])', r"\1", quoted[1]) if quoted else key


@post("/jobs/{job:str}/runs", middleware=[called_directly])
async def enqueue(
    request: Call, job: FromPath[str], data: JSONBody[RunRequest], key: IdempotencyKey = None
) -> Run:
    options, payload = data.checked()
    order = Order(options, [payload], request.trace)
    receipt = await request.use.enqueuing.enqueue(request.user, job, [order], unquoted(key))
    return await request.use.runs.of_receipt(receipt)


@post("/jobs/{job:str}/runs/bulk", request_max_body_size=MAX_BULK_BYTES)
async def enqueue_many(
    request: Call, job: FromPath[str], data: JSONBody[BulkRequest], key: IdempotencyKey = None
) -> RunIds:
    """Up to 10,000 runs, all or none. The IDs come in the order of the runs."""
    enqueuing = request.use.enqueuing
    receipt = await enqueuing.enqueue_requests(
        request.user, job, data.runs, unquoted(key), request.trace
    )
    return RunIds(list(map(str, receipt.ids)))


@post("/queues/{queue:str}/commands")
async def send_command(
    request: Call, queue: FromPath[str], data: JSONBody[CommandRequest], key: IdempotencyKey = None
) -> Run:
    """Only for admins, unless the queue has a template."""
    receipt = await request.use.commands.send(
        request.user, queue, [data], unquoted(key), request.trace
    )
    return await request.use.runs.of_receipt(receipt)


@post("/queues/{queue:str}/commands/bulk", request_max_body_size=MAX_BULK_BYTES)
async def send_commands(
    request: Call,
    queue: FromPath[str],
    data: JSONBody[BulkCommandRequest],
    key: IdempotencyKey = None,
) -> RunIds:
    """Up to 10,000 commands, all or none."""
    receipt = await request.use.commands.send(
        request.user, queue, data.runs, unquoted(key), request.trace
    )
    return RunIds(list(map(str, receipt.ids)))


handlers = [enqueue, enqueue_many, send_command, send_commands]
