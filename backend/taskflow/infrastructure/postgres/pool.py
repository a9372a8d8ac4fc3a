"""Connections with a deadline, and a pool that replaces itself when its server goes bad."""

import asyncio
from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

import asyncpg
import msgspec
import sqlalchemy.event
import sqlalchemy.exc
from sqlalchemy.dialects.postgresql.asyncpg import AsyncAdapt_asyncpg_connection
from sqlalchemy.ext.asyncio import AsyncConnection, create_async_engine

from taskflow.domain.errors import Contended, Unavailable

_CONTENTION = (asyncpg.LockNotAvailableError, asyncpg.DeadlockDetectedError)
_OUTAGE = (
    OSError,
    asyncpg.InterfaceError,
    asyncpg.InternalClientError,
    asyncpg.PostgresConnectionError,
    asyncpg.OperatorInterventionError,
    asyncpg.InsufficientResourcesError,
    asyncpg.ReadOnlySQLTransactionError,
    asyncpg.IdleInTransactionSessionTimeoutError,
    asyncpg.InvalidAuthorizationSpecificationError,
    asyncpg.InvalidCatalogNameError,
)
# Providers print these for other drivers. asyncpg would send them on as server settings.
_FOREIGN_PARAMETERS = {"channel_binding", "connect_timeout", "pgbouncer", "schema"}
_SERVER_DEADLINES = ("statement_timeout", "idle_in_transaction_session_timeout")
# Neither deadline runs while the server waits between preparing a statement and executing it.
# A machine that vanishes just then would keep its locks for the two hours of TCP's defaults.
_KEEPALIVES = {
    "tcp_keepalives_idle": "10",
    "tcp_keepalives_interval": "5",
    "tcp_keepalives_count": "4",
}


def driver_dsn(url: str) -> str:
    address, _, query = url.partition("://")[2].partition("?")
    kept = [(key, value) for key, value in parse_qsl(query) if key not in _FOREIGN_PARAMETERS]
    return f"postgresql://{address}?{urlencode(kept)}"


class Pool:
    def __init__(
        self, url: str, *, size: int, timeout: float, pgbouncer: bool, planner: Mapping[str, str]
    ) -> None:
        self._url = url
        self._dsn = driver_dsn(url)
        self._options: dict[str, Any] = {"server_settings": {"application_name": "taskflow"}}
        # A client that is frozen or cut off cannot release its locks, so the server has
        # deadlines too. They come later, and leave it to a live client to report its own.
        limits = dict.fromkeys(_SERVER_DEADLINES, str(round((timeout + 1) * 1000)))
        settings = {"jit": "off", **planner, **limits}
        if pgbouncer:
            # Each transaction may get another session, so it brings its settings along, and
            # statements have no name: a named one would stay behind in its session.
            self.begin = f"BEGIN; {_set_locally(settings)}"
            self._options |= {
                "statement_cache_size": 0,
                "prepared_statement_cache_size": 0,
                "prepared_statement_name_func": lambda: "",
            }
        else:
            self.begin = "BEGIN"
            self._options["server_settings"] |= settings | _KEEPALIVES
        self.timeout = timeout
        self.generation = 0
        self._spares: list[Lease] = []
        self._most_spares = size // 4
        self._set_up_deadlines: dict[object, asyncio.TimerHandle] = {}
        self.engine = create_async_engine(
            "postgresql+asyncpg://",
            creator=self._connect,
            isolation_level="AUTOCOMMIT",
            pool_size=size,
            max_overflow=0,
            pool_timeout=timeout,
            pool_use_lifo=True,
            pool_reset_on_return=None,
            hide_parameters=True,
            json_serializer=lambda value: msgspec.json.encode(value).decode(),
            json_deserializer=msgspec.json.decode,
        )
        sqlalchemy.event.listen(self.engine.sync_engine, "connect", self._on_set_up)
        sqlalchemy.event.listen(self.engine.sync_engine, "close", _hang_up)

    def lease(self) -> "Lease":
        return self._spares.pop() if self._spares else Lease(self)

    def keep(self, lease: "Lease") -> bool:
        """A trip through SQLAlchemy's pool costs as much as a hot statement, so a few skip it."""
        has_room = len(self._spares) < self._most_spares
        if has_room:
            self._spares.append(lease)
        return has_room

    async def close(self) -> None:
        self._most_spares = 0
        while self._spares:
            await self._spares.pop().core.close()
        await self.engine.dispose()

    def translate(self, error: BaseException) -> BaseException:
        cause: BaseException | None = error
        while cause:
            if isinstance(cause, _CONTENTION):
                return Contended("Postgres is busy with another change to the same rows")
            if isinstance(cause, sqlalchemy.exc.TimeoutError):
                return Unavailable("every connection to Postgres is busy")
            # asyncpg reports an argument that it cannot encode as an interface error, too.
            if isinstance(cause, _OUTAGE) and not isinstance(cause, ValueError):
                # After a failover or a silent cut, the idle connections are just as bad.
                self.generation += 1
                where = urlsplit(self._url).hostname or "its local socket"
                return Unavailable(f"Postgres at {where} is unavailable: {_reason(cause)}")
            cause = cause.__cause__
        return error

    def _connect(self) -> AsyncAdapt_asyncpg_connection:
        adapted: AsyncAdapt_asyncpg_connection = self.engine.dialect.loaded_dbapi.connect(
            self._dsn, timeout=self.timeout, **self._options
        )
        # SQLAlchemy now makes queries of its own, before any lease's deadline applies.
        self._set_up_deadlines[adapted] = asyncio.get_running_loop().call_later(
            self.timeout, self._give_up_on, adapted
        )
        return adapted

    def _on_set_up(self, connection: AsyncAdapt_asyncpg_connection, _record: object) -> None:
        if deadline := self._set_up_deadlines.pop(connection, None):
            deadline.cancel()

    def _give_up_on(self, connection: AsyncAdapt_asyncpg_connection) -> None:
        del self._set_up_deadlines[connection]
        _hang_up(connection)


def _set_locally(settings: Mapping[str, str]) -> str:
    return "; ".join(f"SET LOCAL {name} = {value}" for name, value in settings.items())


def _hang_up(connection: AsyncAdapt_asyncpg_connection, _record: object = None) -> None:
    """A polite close waits for the server, for ever if that is silent."""
    connection.driver_connection.terminate()


def _reason(error: BaseException) -> str:
    if isinstance(error, TimeoutError):
        return "it did not answer in time"
    return (getattr(error, "strerror", None) or str(error) or type(error).__name__).splitlines()[0]


class Lease:
    """A connection from the pool, for as long as the `async with` lasts."""

    core: AsyncConnection
    driver: "asyncpg.Connection[asyncpg.Record]"

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._deadline: asyncio.TimerHandle | None = None
        self._expired = False
        self._generation: int | None = None

    async def __aenter__(self) -> "Lease":
        pool = self._pool
        try:
            while self._generation != pool.generation or self.driver.is_closed():
                if self._generation is not None:
                    await self._discard()
                self.core = await pool.engine.connect()
                pooled = self.core.sync_connection.connection  # type: ignore[union-attr]
                self.driver = pooled.driver_connection  # type: ignore[assignment]
                self._generation = pooled.info.setdefault("generation", pool.generation)
        except Exception as error:
            raise pool.translate(error) from None
        self.renew()
        return self

    async def __aexit__(self, _type: object, error: BaseException | None, _trace: object) -> None:
        self._suspend()
        seen = error and self._pool.translate(TimeoutError() if self._expired else error)
        # A cancelled statement may still be running, so its connection is of no use either.
        if self.driver.is_closed() or (error and not isinstance(error, Exception)):
            await self._discard()
        elif not self._pool.keep(self):
            await self.core.close()
        if seen and seen is not error and isinstance(error, Exception):
            raise seen from None

    async def fetch(self, sql: str, *arguments: Any) -> list[asyncpg.Record]:
        self.renew()
        return await self.driver.fetch(sql, *arguments)

    def renew(self) -> None:
        """Give the next statement the full time."""
        self._suspend()
        self._deadline = asyncio.get_running_loop().call_later(self._pool.timeout, self._expire)

    async def lift_deadlines(self) -> None:
        """For the rest of the transaction, which may take as long as it needs."""
        await self.driver.execute(_set_locally(dict.fromkeys(_SERVER_DEADLINES, "0")))
        self._suspend()

    def _suspend(self) -> None:
        if self._deadline:
            self._deadline.cancel()

    def _expire(self) -> None:
        # A polite cancel needs an answer from the server, which is what is missing.
        self._expired = True
        self.driver.terminate()

    async def _discard(self) -> None:
        self.driver.terminate()
        if not self.core.invalidated:
            await self.core.invalidate()
        await self.core.close()
