"""Probes, which need no credential, and metrics, which do."""

import asyncio

from litestar import Response, get

from taskflow.api.exposition import MEDIA_TYPE, exposition
from taskflow.api.rest.request import Call, authenticate
from taskflow.domain.workers import Readiness


@get("/health", tags=["health"])
async def health() -> dict[str, str]:
    """The process is up."""
    return {"status": "ok"}


@get("/ready", tags=["health"])
async def ready(request: Call) -> Readiness:
    """The server can accept runs. It answers 503 while Postgres is away or a loop is stalled."""
    return await request.use.readiness()


@get(
    "/metrics",
    tags=["health"],
    guards=[authenticate],
    security=[{"bearer": []}],
    media_type="text/plain",
)
async def metrics(request: Call) -> Response[str]:
    """The whole installation, in Prometheus's text format."""
    # With thousands of jobs, writing it out would hold up other requests.
    text = await asyncio.to_thread(exposition, await request.use.metrics.read())
    return Response(text, media_type=MEDIA_TYPE)


handlers = [health, ready, metrics]
