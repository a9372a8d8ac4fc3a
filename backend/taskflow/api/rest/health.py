"""Probes. They need no credential."""

from litestar import get

from taskflow.api.rest.request import Call
from taskflow.domain.errors import Unavailable
from taskflow.domain.workers import Readiness


@get("/health", tags=["health"])
async def health() -> dict[str, str]:
    """The process is up."""
    return {"status": "ok"}


@get("/ready", tags=["health"])
async def ready(request: Call) -> Readiness:
    """The server can accept runs. It answers 503 while Postgres is away."""
    readiness = await request.use.readiness()
    if not readiness.postgres:
        raise Unavailable("Postgres is unavailable")
    return readiness


handlers = [health, ready]
