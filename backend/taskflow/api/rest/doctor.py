"""An examination of the installation."""

from litestar import get

from taskflow.api.rest.request import Call
from taskflow.domain.diagnosis import Diagnosis


@get("/doctor")
async def examine(request: Call) -> Diagnosis:
    """The stores, schema, clock, workers, queues and old transactions, with what to do."""
    return await request.use.doctor.examine(request.user)


handlers = [examine]
