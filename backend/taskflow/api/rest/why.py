"""Why a run is not running."""

from litestar import get

from taskflow.api.rest.request import Call
from taskflow.api.rest.runs import RunId
from taskflow.domain.reasons import Why


@get("/runs/{run:str}/why")
async def explain_run(request: Call, run: RunId) -> Why:
    """Everything that holds the run, each with what would free it."""
    return await request.use.explaining.why(run)


handlers = [explain_run]
