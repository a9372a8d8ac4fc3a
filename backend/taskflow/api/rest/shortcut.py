"""Calls the busiest handler directly.

That spares it Litestar's general way of gathering arguments and building a response.
Routing, errors, CORS and the OpenAPI document stay with it.
"""

from typing import cast

import msgspec
from litestar.types import ASGIApp, HTTPScope, Receive, Scope, Send

from taskflow.api.rest.request import Call, authenticate, header

_encode = msgspec.json.Encoder().encode


def called_directly(app: ASGIApp) -> ASGIApp:
    """Middleware for a guarded POST handler that takes `request, job, data, key`."""

    async def call(scope: Scope, receive: Receive, send: Send) -> None:
        if cast(HTTPScope, scope).get("method") != "POST":
            await app(scope, receive, send)
            return
        request, handler = Call(scope, receive, send), scope["route_handler"]
        await authenticate(request, handler)
        job, key = scope["path_params"]["job"], header(request, b"idempotency-key")
        body = _encode(await handler.fn(request, job, await request.json(), key))
        headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
        await send({"type": "http.response.start", "status": 201, "headers": headers})
        await send({"type": "http.response.body", "body": body, "more_body": False})

    return call
