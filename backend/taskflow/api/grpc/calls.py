"""What every method shares: a credential, raw messages in, and errors out as statuses."""

from collections.abc import AsyncIterator, Awaitable, Callable
from typing import TypeAlias, TypeVar
from urllib.parse import unquote

import grpc
from google.protobuf.message import Message

from taskflow.api.grpc.decoding import parse
from taskflow.api.grpc.problems import status_for
from taskflow.domain.errors import InvalidInput
from taskflow.domain.runs import Overrides
from taskflow.domain.tracing import traced

M = TypeVar("M", bound=Message)
Context: TypeAlias = "grpc.aio.ServicerContext[bytes, bytes]"


class Call:
    def __init__(self, context: Context) -> None:
        self.error_metadata: dict[str, str] = {}
        """Goes into the ErrorInfo, should the call fail."""
        self._context = context
        self._metadata = {name: str(value) for name, value in context.invocation_metadata() or ()}

    @property
    def token(self) -> str | None:
        scheme, _, token = self._metadata.get("authorization", "").partition(" ")
        return token.strip() if scheme.lower() == "bearer" else None

    @property
    def address(self) -> str:
        """A peer is written as `ipv4:127.0.0.1:5000` or `ipv6:%5B::1%5D:5000`."""
        return unquote(self._context.peer()).partition(":")[2].rpartition(":")[0].strip("[]")

    @property
    def trace(self) -> Overrides:
        return traced(self._metadata.get("traceparent"), self._metadata.get("tracestate"))

    async def receive(self, kind: type[M]) -> M:
        data = await self._context.read()
        if not isinstance(data, bytes):
            raise InvalidInput("", f"the call needs a {kind.DESCRIPTOR.full_name}")
        return parse(data, kind)

    async def messages(self) -> AsyncIterator[bytes]:
        while isinstance(data := await self._context.read(), bytes):
            yield data

    async def send(self, message: Message) -> None:
        await self._context.write(message.SerializeToString())


Method: TypeAlias = Callable[[Call], Awaitable[Message | None]]


def handler_for(method: Method, *, streams_replies: bool) -> "grpc.RpcMethodHandler[bytes, bytes]":
    """Requests are taken as streams of bytes, which is the same on the wire.

    So no message is read before its caller is known, and a malformed one gets a clear error.
    """

    async def handle(_: object, context: Context) -> bytes | None:
        call = Call(context)
        try:
            reply = await method(call)
        except grpc.aio.InternalError:
            return None  # A write failed, because the client has gone.
        except Exception as error:
            status = status_for(error, method.__name__, call.error_metadata)
            await context.abort(status.code, status.details, status.trailing_metadata)
        return None if reply is None else reply.SerializeToString()

    if streams_replies:
        return grpc.stream_stream_rpc_method_handler(handle)
    return grpc.stream_unary_rpc_method_handler(handle)
