"""An application's own database connection, whichever library it comes from."""

import asyncio
import concurrent.futures
import functools
import inspect
import queue
import re
from collections.abc import Callable, Sequence
from typing import Any

from taskflow.domain.errors import InvalidInput

# What each library's connections have, and its engines and cursors lack.
_METHODS = {"sqlalchemy": "execute", "asyncpg": "fetch", "psycopg": "cursor", "django": "cursor"}


def _library(connection: object) -> str:
    for kind in type(connection).__mro__:
        name = kind.__module__.partition(".")[0]
        if name in _METHODS and hasattr(connection, _METHODS[name]):
            return name
    raise InvalidInput(
        "connection",
        "must be a SQLAlchemy session or connection, or a connection of asyncpg, psycopg 3 or "
        f"Django, not {type(connection).__module__}.{type(connection).__name__}",
    )


@functools.cache
def _with_parameters(sql: str, style: str) -> str:
    return re.sub(r"\$(\d+)", style, sql)


class Borrowed:
    """One enqueue's use of a connection."""

    def __init__(self, connection: Any) -> None:
        self.connection = connection
        self._library = _library(connection)
        # An asyncpg pool lends proxies, whose methods do not look asynchronous.
        self._is_async = self._library == "asyncpg" or inspect.iscoroutinefunction(
            getattr(connection, "execute", None)
        )
        self._calls: queue.SimpleQueue[Callable[[], None] | None] | None = None

    async def fetch(self, sql: str, *arguments: Any) -> Sequence[Any]:
        if self._library == "asyncpg":
            return list(await self.connection.fetch(sql, *arguments))
        values = {
            f"p{number}": list(value) if isinstance(value, tuple) else value
            for number, value in enumerate(arguments, start=1)
        }
        if self._is_async:
            return await self._fetch_async(sql, values)
        if self._calls is None:
            return self._fetch_blocking(sql, values)
        reply: concurrent.futures.Future[Sequence[Any]] = concurrent.futures.Future()

        def call() -> None:
            try:
                reply.set_result(self._fetch_blocking(sql, values))
            except Exception as error:
                reply.set_exception(error)

        self._calls.put(call)
        return await asyncio.wrap_future(reply)

    def lend_this_thread(self) -> Callable[[concurrent.futures.Future[Any]], None]:
        """A blocking connection belongs to its thread, which runs the statements while it waits."""
        if self._is_async:
            raise InvalidInput("connection", "is asynchronous: use `await` and `enqueue`")
        calls = self._calls = queue.SimpleQueue()

        def serve(work: concurrent.futures.Future[Any]) -> None:
            work.add_done_callback(lambda _: calls.put(None))
            while call := calls.get():
                call()

        return serve

    async def _fetch_async(self, sql: str, values: dict[str, Any]) -> Sequence[Any]:
        if self._library == "sqlalchemy":
            return list(await self.connection.execute(_sqlalchemy_text(sql), values))
        async with self._cursor() as cursor:
            await cursor.execute(_with_parameters(sql, r"%(p\1)s"), values)
            return list(await cursor.fetchall())

    def _fetch_blocking(self, sql: str, values: dict[str, Any]) -> Sequence[Any]:
        if self._library == "sqlalchemy":
            return list(self.connection.execute(_sqlalchemy_text(sql), values))
        with self._cursor() as cursor:
            cursor.execute(_with_parameters(sql, r"%(p\1)s"), values)
            return list(cursor.fetchall())

    def _cursor(self) -> Any:
        """With plain rows, whatever kind the application prefers."""
        if self._library == "psycopg":
            return self.connection.cursor(row_factory=lambda _: tuple)
        return self.connection.cursor()


def _sqlalchemy_text(sql: str) -> Any:
    from sqlalchemy import text

    return text(_with_parameters(sql, r"(:p\1)"))
