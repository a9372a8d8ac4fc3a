"""The request that every handler gets: who is asking, what they may call, and a checked body."""

from typing import Annotated, Any, cast
from urllib.parse import unquote

from litestar import Request
from litestar.connection import ASGIConnection
from litestar.handlers import BaseRouteHandler
from litestar.params import QueryParameter

from taskflow.application.use_cases import UseCases
from taskflow.domain.documents import MAX_PAGE
from taskflow.domain.errors import InvalidInput, Unauthenticated
from taskflow.domain.payloads import MAX_PAYLOAD_BYTES, decode_document
from taskflow.domain.runs import Overrides
from taskflow.domain.tracing import traced
from taskflow.domain.users import Actor

# Room for the largest payload, so that one a little too large is told so by name.
MAX_BODY = 2 * MAX_PAYLOAD_BYTES

Limit = Annotated[int, QueryParameter(ge=1, le=MAX_PAGE)]
Cursor = Annotated[str | None, QueryParameter(description="The `nextCursor` of the page before.")]


class Call(Request[Actor, Any, Any]):
    __slots__ = ()

    @property
    def use(self) -> UseCases:
        return cast(UseCases, self.app.state.use_cases)

    @property
    def address(self) -> str:
        return self.client.host if self.client else ""

    @property
    def trace(self) -> Overrides:
        return traced(self.headers.get("traceparent"), self.headers.get("tracestate"))

    async def body(self) -> bytes:
        return await super().body() or b"{}"

    async def json(self) -> Any:
        """Straight into the handler's type: strictly, and with payloads left as they were sent."""
        field = self.route_handler.parsed_data_field
        return decode_document(await self.body(), field.annotation if field else Any)


async def authenticate(connection: ASGIConnection[Any, Any, Any, Any], _: BaseRouteHandler) -> None:
    scheme, _space, token = connection.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        raise Unauthenticated("send a token in the header `Authorization: Bearer <token>`")
    use_cases: UseCases = connection.app.state.use_cases
    connection.scope["user"] = await use_cases.auth.authenticate(token.strip())
    for pair in connection.scope["query_string"].decode("latin-1").split("&"):
        if "%00" in pair:
            raise InvalidInput(unquote(pair.partition("=")[0]), "contains a NUL")
