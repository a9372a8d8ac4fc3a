"""A pool of connections that go only where the address rules permit."""

import socket
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import aiohttp
import httpx
from httpx_aiohttp import AiohttpTransport

from taskflow.domain.addresses import AddressRules
from taskflow.domain.errors import Forbidden, Unavailable

NETWORK_ERRORS = (httpx.TransportError, aiohttp.ClientError, aiohttp.http.HttpProcessingError)

# Node, uvicorn and Apache drop an idle connection after 5 s. A request that meets that is lost.
_KEEP_ALIVE = 4
# aiohttp's default of 8 KiB is less than some real cookies and content security policies.
_MAX_HEADER = 64 * 1024


@dataclass(slots=True)
class _Dialling:
    """What became of a host's addresses. aiohttp's own error tells only of the last ones tried."""

    host: str
    refused: str | None = None
    any_permitted: bool = False


_dialling: ContextVar[_Dialling] = ContextVar("dialling")


class _Response(aiohttp.ClientResponse):
    async def start(self, connection: aiohttp.connector.Connection) -> aiohttp.ClientResponse:
        await super().start(connection)
        # httpx-aiohttp fails on a reason phrase that is not UTF-8, and nothing here reads it.
        self.reason = None
        return self


class Connections:
    """Uses the transport without httpx's client, which keeps cookies and logs every URL."""

    def __init__(self, rules: AddressRules) -> None:
        self._rules = rules
        tls = httpx.create_ssl_context()
        connector = aiohttp.TCPConnector(
            # The worker's slots are the limit.
            limit=0,
            keepalive_timeout=_KEEP_ALIVE,
            ssl=tls,
            socket_factory=self._open_socket,
        )
        session = aiohttp.ClientSession(
            connector=connector,
            cookie_jar=aiohttp.DummyCookieJar(),
            response_class=_Response,
            max_field_size=_MAX_HEADER,
        )
        self._transport = AiohttpTransport(verify=tls, client=session)

    async def send(self, request: httpx.Request) -> httpx.Response:
        """Returns once the headers are in. The caller closes the response."""
        dialling = _Dialling(request.url.raw_host.decode())
        _dialling.set(dialling)
        try:
            return await self._transport.handle_async_request(request)
        except NETWORK_ERRORS as error:
            if dialling.refused and not dialling.any_permitted:
                raise Forbidden(_refusal(dialling.host, dialling.refused)) from None
            raise Unavailable(
                f"no answer from {request.url.netloc.decode()}: {_why(error)}"
            ) from None

    async def aclose(self) -> None:
        await self._transport.aclose()

    def _open_socket(self, address_info: tuple[Any, ...]) -> socket.socket:
        """Sees the very address to be connected to, so a name cannot change after its check."""
        family, kind, protocol, _, (address, *_) = address_info
        dialling = _dialling.get()
        if not self._rules.permit(dialling.host, address):
            dialling.refused = address
            raise PermissionError(f"{address} is not in TASKFLOW_HTTP_ALLOW")
        dialling.any_permitted = True
        return socket.socket(family, kind, protocol)


def _refusal(host: str, address: str) -> str:
    target = host if host == address else f"{host} ({address})"
    return (
        f"{target} is not a public address: to call it, add it to TASKFLOW_HTTP_ALLOW on the worker"
    )


def _why(error: BaseException) -> str:
    """Some of aiohttp's messages quote the URL or the headers, which may hold credentials."""
    cause = error.__cause__ if isinstance(error, httpx.TransportError) else error
    if isinstance(cause, aiohttp.ClientConnectorCertificateError):
        return str(cause.certificate_error)
    if isinstance(cause, aiohttp.ClientConnectorError):
        return str(cause.os_error)
    if isinstance(cause, aiohttp.ClientResponseError):
        return "what it sent is not valid HTTP"
    if isinstance(cause, aiohttp.InvalidURL):
        return "that is not a valid host"
    return "the connection was lost"
