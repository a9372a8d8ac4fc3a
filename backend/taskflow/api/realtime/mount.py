"""Puts the Socket.IO gateway in front of the REST API."""

import asyncio
import importlib
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from taskflow.application.use_cases import UseCases

App = Callable[[Any, Any, Any], Awaitable[None]]


def with_gateway(rest: App, use_cases: UseCases, origins: Sequence[str] = ()) -> App:
    gateway: App | None = None

    async def app(scope: Any, receive: Any, send: Any) -> None:
        nonlocal gateway
        if scope["path"] not in ("/socket.io", "/socket.io/"):
            await rest(scope, receive, send)
            return
        if gateway is None:
            # socketio imports aiohttp, and takes longer than Litestar. Only its first user waits.
            module = await asyncio.to_thread(importlib.import_module, f"{__package__}.gateway")
            gateway = gateway or module.Gateway(use_cases.auth, use_cases.feed, origins)
        await gateway(scope, receive, send)

    return app
