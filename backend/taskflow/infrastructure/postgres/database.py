"""How stores talk to Postgres: Core for most things, the bare driver on the hot path."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple, TypeAlias, TypeVar

import msgspec
from sqlalchemy import CursorResult, Executable, Row

from taskflow.application.ports.borrowing import CallersConnection
from taskflow.infrastructure.postgres.pool import Lease, Pool

T = TypeVar("T")
AnyRow: TypeAlias = Row[*tuple[Any, ...]]

# The live table swings between empty and huge, and a plan cached while it was empty scans it.
# Hot statements keep their plans and are denied scans; all others are planned each time.
HOT_PLANNER = {
    "enable_seqscan": "off",
    "enable_bitmapscan": "off",
    "plan_cache_mode": "force_generic_plan",
}
_GENERAL_PLANNER = {"plan_cache_mode": "force_custom_plan"}

# Postgres has no deadline for a client that stops between preparing a statement and executing it.
_END_STALLED = """
SELECT pg_terminate_backend(pid) FROM pg_stat_activity
WHERE application_name = 'taskflow' AND datname = current_database() AND usename = current_user
    AND wait_event = 'ClientRead' AND xact_start IS NOT NULL
    AND state_change < now() - $1::float8 * interval '1 s'
"""


Action: TypeAlias = Callable[[], Awaitable[None] | None]


class _Transaction(NamedTuple):
    database: "Database"
    connection: Lease | CallersConnection
    afterwards: list[Action]


_transaction: ContextVar[_Transaction | None] = ContextVar("transaction", default=None)


class Database:
    """Statements commit by themselves, unless they are made inside `transaction()`."""

    def __init__(
        self, url: str, *, timeout: float = 10, pgbouncer: bool = False, size: int = 8
    ) -> None:
        shared: dict[str, Any] = {"size": size, "timeout": timeout, "pgbouncer": pgbouncer}
        self._general = Pool(url, planner=_GENERAL_PLANNER, **shared)
        self._hot = Pool(url, planner=HOT_PLANNER, **shared)
        self._pgbouncer = pgbouncer

    async def hot(self, sql: str, *arguments: Any) -> Sequence[Any]:
        if current := self._current():
            return await current.connection.fetch(sql, *arguments)
        if self._pgbouncer:  # There, only a transaction can carry the planner's settings.
            async with self.transaction(hot=True):
                return await self.hot(sql, *arguments)
        async with self._hot.lease() as lease:
            return await lease.driver.fetch(sql, *arguments)

    async def execute(self, statement: Executable) -> CursorResult[*tuple[Any, ...]]:
        if lease := self._joined():
            return await lease.core.execute(statement)
        async with self._general.lease() as lease:
            return await lease.core.execute(statement)

    async def scalar(self, statement: Executable) -> Any:
        return (await self.execute(statement)).scalar()

    async def scalars(self, statement: Executable) -> list[Any]:
        return list((await self.execute(statement)).scalars())

    async def structs(self, statement: Executable, into: type[T]) -> list[T]:
        """Rows whose column names are the struct's field names."""
        rows = (await self.execute(statement)).all()
        return [msgspec.convert(row, into, from_attributes=True) for row in rows]

    @asynccontextmanager
    async def transaction(self, *, hot: bool = False, preamble: str = "") -> AsyncIterator[None]:
        if self._current():
            if preamble and (joined := self._joined()):
                await joined.driver.execute(preamble)
            yield
            return
        pool = self._hot if hot else self._general
        async with pool.lease() as lease:
            outer = _transaction.set(current := _Transaction(self, lease, []))
            try:
                await lease.driver.execute(f"{pool.begin}; {preamble}")
                yield
            except Exception:
                if not lease.driver.is_closed():
                    await lease.driver.execute("ROLLBACK")
                raise
            finally:
                _transaction.reset(outer)
            await lease.driver.execute("COMMIT")
        for action in current.afterwards:
            if pending := action():
                await pending

    @contextmanager
    def on(self, connection: CallersConnection) -> Iterator[list[Action]]:
        """Hot statements inside go to this connection. Yields what is to follow its commit."""
        outer = _transaction.set(current := _Transaction(self, connection, []))
        try:
            yield current.afterwards
        finally:
            _transaction.reset(outer)

    def after_commit(self, action: Action) -> None:
        if current := self._current():
            current.afterwards.append(action)
        else:
            action()

    def connection(self) -> Lease:
        return self._general.lease()

    async def end_stalled_sessions(self) -> None:
        """A process that is frozen or cut off in a transaction would keep its locks for ever."""
        await self.hot(_END_STALLED, self._hot.timeout + 1)

    async def ping(self) -> None:
        await self.hot("SELECT 1")

    async def close(self) -> None:
        await self._general.close()
        await self._hot.close()

    def _current(self) -> _Transaction | None:
        current = _transaction.get()
        return current if current and current.database is self else None

    def _joined(self) -> Lease | None:
        if (current := self._current()) is None:
            return None
        assert isinstance(current.connection, Lease), "a caller's connection takes only plain SQL"
        current.connection.renew()
        return current.connection


def columns(rows: Sequence[Sequence[Any]]) -> list[Sequence[Any]]:
    """Rows as one array per column, which is how a batch is passed to a statement."""
    return list(zip(*rows, strict=True))
