"""Live events over Socket.IO. Rooms are the subscription's, so that every interface shares them."""

import asyncio
import contextlib
import logging
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any

import msgspec
import socketio

from taskflow.application.auth import Auth
from taskflow.application.feed import Feed
from taskflow.application.subscription import Subscription
from taskflow.domain.documents import Document, convert
from taskflow.domain.errors import TaskFlowError, Unauthenticated
from taskflow.domain.events import name_of
from taskflow.domain.problems import problem_of

# How long a connection may stay without a credential.
ANONYMOUS_TIME = 10.0
_MAX_MESSAGE = 16 * 1024

# Below this level the libraries log every packet, and the first one holds the token.
_library_log = logging.getLogger(f"{__name__}.socketio")
_library_log.setLevel(logging.ERROR)


class _RoomRequest(Document):
    room: str


class _Wire:
    """Engine.IO queues without limit, so nothing is read or emitted while a write is stuck."""

    def __init__(
        self, receive: Callable[[], Awaitable[Any]], send: Callable[[Any], Awaitable[None]]
    ) -> None:
        self._receive = receive
        self._send = send
        self.is_flowing = asyncio.Event()
        self.is_flowing.set()
        self.subscription: Subscription | None = None
        self.pump: asyncio.Task[None] | None = None

    async def receive(self) -> Any:
        await self.is_flowing.wait()
        return await self._receive()

    async def send(self, message: Any) -> None:
        self.is_flowing.clear()
        try:
            await self._send(message)
        finally:
            self.is_flowing.set()

    async def close_when_anonymous(self) -> None:
        await asyncio.sleep(ANONYMOUS_TIME)
        while self.subscription:  # noqa: ASYNC110
            await asyncio.sleep(ANONYMOUS_TIME)
        with contextlib.suppress(OSError, RuntimeError):  # It is closed already.
            await self._send({"type": "websocket.close"})


class Gateway:
    def __init__(self, auth: Auth, feed: Feed, origins: Sequence[str]) -> None:
        self._auth = auth
        self._feed = feed
        self._server = socketio.AsyncServer(
            async_mode="asgi",
            transports=["websocket"],
            # In order, and one at a time.
            async_handlers=False,
            max_http_buffer_size=_MAX_MESSAGE,
            cors_allowed_origins=partial(_is_allowed, origins),
            logger=_library_log,
            engineio_logger=_library_log,
        )
        self._server.on("connect", self._connect)
        self._server.on("disconnect", self._disconnect)
        self._server.on("subscribe", partial(self._move, feed.join))
        self._server.on("unsubscribe", partial(self._move, _leave))

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        wire = _Wire(receive, send)
        closer = asyncio.create_task(wire.close_when_anonymous())
        try:
            await self._server.handle_request({**scope, "wire": wire}, wire.receive, wire.send)
        finally:
            closer.cancel()
            self._release(wire)

    async def _connect(self, sid: str, environ: dict[str, Any], auth: object) -> None:
        token = auth.get("token") if isinstance(auth, dict) else None
        try:
            if not isinstance(token, str) or not token.isascii():
                raise Unauthenticated("send a token as `auth: {token}`")
            address, _port = environ["asgi.scope"]["client"]
            await self._auth.admit(token, address)
            subscription = await self._feed.subscribe(token)
        except TaskFlowError as error:
            raise socketio.exceptions.ConnectionRefusedError(str(error), _plain(error)) from None
        wire = environ["asgi.scope"]["wire"]
        wire.subscription = subscription
        wire.pump = asyncio.create_task(self._pump(sid, wire, subscription))

    async def _disconnect(self, sid: str, _reason: str) -> None:
        self._release(self._wire(sid))

    async def _move(
        self,
        move: Callable[[Subscription, str], Awaitable[None]],
        sid: str,
        request: object = None,
        *_: object,
    ) -> dict[str, Any]:
        """Returns the acknowledgement."""
        try:
            if (subscription := self._wire(sid).subscription) is None:
                raise Unauthenticated("this connection has ended")
            await move(subscription, convert(request, _RoomRequest).room)
        except TaskFlowError as error:
            return {"ok": False, "error": _plain(error)}
        return {"ok": True}

    async def _pump(self, sid: str, wire: _Wire, subscription: Subscription) -> None:
        try:
            while await wire.is_flowing.wait():
                for event in await subscription.take(timeout=60):
                    await self._server.emit(name_of(event), msgspec.to_builtins(event), to=sid)
        except TaskFlowError as error:
            wire.pump = wire.subscription = None
            await self._server.emit("closed", _plain(error), to=sid)
            # Clients stay away once disconnected. A stopping server closes the socket instead.
            if isinstance(error, Unauthenticated):
                await self._server.disconnect(sid)

    def _wire(self, sid: str) -> _Wire:
        wire: _Wire = self._server.get_environ(sid)["asgi.scope"]["wire"]
        return wire

    def _release(self, wire: _Wire) -> None:
        if wire.pump:
            wire.pump.cancel()
        if wire.subscription:
            self._feed.unsubscribe(wire.subscription)
        wire.pump = wire.subscription = None


async def _leave(subscription: Subscription, room: str) -> None:
    subscription.leave(room)


def _is_allowed(origins: Sequence[str], origin: str | None, environ: dict[str, Any]) -> bool:
    """The server's own pages always are, by either scheme, since a proxy may end TLS."""
    own = environ.get("HTTP_X_FORWARDED_HOST") or environ.get("HTTP_HOST")
    return "*" in origins or origin in (*origins, f"http://{own}", f"https://{own}")


def _plain(error: TaskFlowError) -> Any:
    return msgspec.to_builtins(problem_of(error))
