"""Serves an ASGI app inside a process that has other work and handles its own signals."""

import asyncio
import contextlib
import errno
import socket
from collections.abc import AsyncIterator, Iterator, Sequence
from typing import Any

import uvicorn

from taskflow.domain.errors import StartupError

# Long polls and streams would otherwise hold up a stop.
_GRACE = 3


def listen(host: str, port: int, flag: str = "--port") -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise StartupError(
                f"port {port} is taken: stop what uses it (`taskflow stop`, if that is TaskFlow), "
                f"or choose another with {flag}"
            ) from None
        raise StartupError(
            f"cannot listen on {host}:{port} ({error.strerror}): check --host and {flag}"
        ) from None


def url_of(listener: socket.socket) -> str:
    """Where a client on this machine reaches it."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


class _Server(uvicorn.Server):
    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield


@contextlib.asynccontextmanager
async def serving(
    app: Any, listener: socket.socket, trusted_proxies: Sequence[str] = ()
) -> AsyncIterator[None]:
    config = uvicorn.Config(
        app,
        http="httptools",
        ws="wsproto",
        ws_max_size=16 * 1024,
        # Events are small, and a compressor takes memory for each connection.
        ws_per_message_deflate=False,
        lifespan="off",
        log_config=None,
        access_log=False,
        server_header=False,
        # Not even loopback is trusted unasked: a caller could name its address and dodge limits.
        proxy_headers=bool(trusted_proxies),
        forwarded_allow_ips=list(trusted_proxies),
        timeout_keep_alive=75,
        timeout_graceful_shutdown=_GRACE,
    )
    server = _Server(config)
    task = asyncio.create_task(server.serve([listener]))
    try:
        yield
    finally:
        server.should_exit = True
        await task
