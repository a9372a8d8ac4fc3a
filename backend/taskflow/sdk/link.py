"""An App's connections: opened on first use, one set for each event loop, and safe across fork."""

import asyncio
import atexit
import contextlib
import contextvars
import os
import threading
import weakref
from collections.abc import AsyncGenerator, Awaitable, Callable, Coroutine, Iterator
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from taskflow.bootstrap.services import Services
    from taskflow.settings import Settings

T = TypeVar("T")


class _Session:
    def __init__(self) -> None:
        self.opening = asyncio.Lock()
        self.services: Services | None = None
        self.holder: AsyncGenerator[Services, None] | None = None


class Link:
    _sessions: dict[asyncio.AbstractEventLoop, _Session]
    _background: asyncio.AbstractEventLoop | None
    _starting: threading.Lock

    def __init__(self, settings: "Settings | None") -> None:
        self.settings = settings
        self._diversion: Callable[[], Awaitable[Services]] | None = None
        self._reset()
        _links.add(self)

    async def services(self) -> "Services":
        if self._diversion:
            return await self._diversion()
        loop = asyncio.get_running_loop()
        session = self._sessions.get(loop) or self._sessions.setdefault(loop, _Session())
        if session.services is None:
            async with session.opening:
                if session.services is None:
                    session.holder = self._hold(loop)
                    session.services = await anext(session.holder)
        return session.services

    @contextlib.contextmanager
    def diverted(self, services: Callable[[], Awaitable["Services"]]) -> Iterator[None]:
        """For tests: meanwhile, every thread and loop uses these in place of its own."""
        before, self._diversion = self._diversion, services
        try:
            yield
        finally:
            self._diversion = before

    def run_sync(
        self, work: Coroutine[Any, Any, T], meanwhile: Callable[[Future[T]], None] | None = None
    ) -> T:
        """Run it on a loop in a background thread, which all blocking callers share."""
        with self._starting:
            if self._background is None:
                self._background = asyncio.new_event_loop()
                serve = self._background.run_forever
                threading.Thread(target=serve, name="taskflow", daemon=True).start()
        # In an empty context, or the first caller's would live on in the connections.
        future = contextvars.Context().run(asyncio.run_coroutine_threadsafe, work, self._background)
        try:
            if meanwhile:
                meanwhile(future)
            return future.result()
        finally:
            future.cancel()

    async def close(self) -> None:
        session = self._sessions.get(asyncio.get_running_loop())
        if session and session.holder:
            await session.holder.aclose()

    def close_sync(self) -> None:
        if self._background:
            self.run_sync(self.close())

    async def _hold(self, loop: asyncio.AbstractEventLoop) -> AsyncGenerator["Services", None]:
        """A generator, since `asyncio.run` closes those on its way out: no `async with` needed."""
        from taskflow.bootstrap.services import Services
        from taskflow.settings import load_settings

        services = await Services.open(self.settings or load_settings())
        try:
            yield services
        finally:
            del self._sessions[loop]
            await services.aclose()

    def _reset(self) -> None:
        self._sessions = {}
        self._background = None
        self._starting = threading.Lock()

    def _after_fork(self) -> None:
        if self._background or self._sessions:
            import ctypes

            # The parent still uses these sockets and this selector. Their finalisers would close
            # them under it, so they are made immortal.
            ctypes.pythonapi.Py_IncRef(ctypes.py_object((self._sessions, self._background)))
        self._reset()


_links: weakref.WeakSet[Link] = weakref.WeakSet()


def _after_fork() -> None:
    for link in _links:
        link._after_fork()


def _at_exit() -> None:
    for link in _links:
        link.close_sync()


os.register_at_fork(after_in_child=_after_fork)
atexit.register(_at_exit)
