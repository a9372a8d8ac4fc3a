"""The request that every handler gets: who is asking, what they may call, and a checked body."""

from typing import Annotated, Any, cast
from urllib.parse import unquote

from litestar import Request
from litestar.connection import ASGIConnection
from litestar.handlers import BaseRouteHandler
from litestar.params import QueryParameter

from taskflow.application.use_cases import UseCases
from taskflow.domain.documents import MAX_PAGE
from taskflow.domain.errors import InvalidInput
from taskflow.domain.payloads import MAX_PAYLOAD_BYTES, decode_document
from taskflow.domain.runs import Overrides
from taskflow.domain.tracing import traced
from taskflow.domain.users import Actor, Role

# Room for the largest payload, so that one a little too large is told so by name.
MAX_BODY = 2 * MAX_PAYLOAD_BYTES

Limit = Annotated[int, QueryParameter(ge=1, le=MAX_PAGE)]
Cursor = Annotated[str | None, QueryParameter(description="The `nextCursor` of the page before.")]

# A key that is limited to jobs is refused every other operation. The use cases behind these
# hold it to its own jobs.
FOR_LIMITED_KEYS = frozenset(
    {
        *("me", "watch_events"),
        *("list_jobs", "get_job", "pause_job", "resume_job", "enqueue", "enqueue_many"),
        *("list_runs", "export_runs", "get_run", "get_result", "get_logs", "download_log"),
        *("cancel_run", "retry_run", "cancel_runs", "retry_runs"),
        *("list_dead_letters", "retry_dead_letters", "purge_dead_letters"),
        *("submit_workflow", "list_workflows", "get_workflow", "get_step_results"),
        *("cancel_workflow", "retry_workflow"),
    }
)

_Connection = ASGIConnection[Any, Any, Any, Any]


class Call(Request[Actor, Any, Any]):
    __slots__ = ()

    @property
    def use(self) -> UseCases:
        return cast(UseCases, self.app.state.use_cases)

    @property
    def address(self) -> str:
        return _address_of(self)

    @property
    def trace(self) -> Overrides:
        return traced(header(self, b"traceparent"), header(self, b"tracestate"))

    async def body(self) -> bytes:
        return await super().body() or b"{}"

    async def json(self) -> Any:
        """Straight into the handler's type: strictly, and with payloads left as they were sent."""
        field = self.route_handler.parsed_data_field
        return decode_document(await self.body(), field.annotation if field else Any)


async def authenticate(connection: _Connection, handler: BaseRouteHandler) -> None:
    scheme, _space, token = (header(connection, b"authorization") or "").partition(" ")
    bearer = token.strip() if scheme.lower() == "bearer" else None
    use_cases: UseCases = connection.app.state.use_cases
    actor = connection.scope["user"] = await use_cases.auth.admit(bearer, _address_of(connection))
    if actor.job_ids is not None and handler.handler_name not in FOR_LIMITED_KEYS:
        actor.require(Role.VIEWER, f"call {handler.handler_name}")
    if b"%00" in (query := connection.scope["query_string"]):
        pair = next(pair for pair in query.decode("latin-1").split("&") if "%00" in pair)
        raise InvalidInput(unquote(pair.partition("=")[0]), "contains a NUL")


async def limit_anonymous(connection: _Connection, _: BaseRouteHandler) -> None:
    use_cases: UseCases = connection.app.state.use_cases
    use_cases.rate_limits.count_anonymous(_address_of(connection))


def header(connection: _Connection, name: bytes) -> str | None:
    """Cheaper than `connection.headers`, which decodes and indexes them all."""
    for key, value in connection.scope["headers"]:
        if key == name:
            return value.decode("latin-1")
    return None


def _address_of(connection: _Connection) -> str:
    client = connection.scope.get("client")
    return client[0] if client else ""
