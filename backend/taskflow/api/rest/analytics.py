"""Counts of runs."""

from typing import Annotated

from litestar import get
from litestar.params import FromQuery, QueryParameter

from taskflow.api.rest.request import Call
from taskflow.domain.analytics import Analytics


@get("/analytics")
async def get_analytics(
    request: Call,
    job: FromQuery[str | None] = None,
    queue: FromQuery[str | None] = None,
    minutes: Annotated[int, QueryParameter(ge=1, le=1440)] = 60,
    days: Annotated[int, QueryParameter(ge=1, le=366)] = 7,
) -> Analytics:
    """Runs by status now, and what happened in each recent minute and UTC day."""
    return await request.use.counters.read(await request.use.jobs.id_of(job), queue, minutes, days)


handlers = [get_analytics]
