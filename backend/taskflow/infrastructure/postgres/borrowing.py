"""Joins a caller's transaction, and finds out when it has committed.

It asks Postgres, since drivers have no common hook for a commit and LISTEN would not survive a
pooler. If this process dies first, the relay finds the runs.
"""

import asyncio
import contextlib
import contextvars
from collections import defaultdict
from collections.abc import AsyncIterator

from taskflow.application.ports.borrowing import CallersConnection
from taskflow.domain.errors import InvalidInput, Unavailable
from taskflow.infrastructure.postgres.database import Action, Database

_FIRST_PAUSE = 0.002
_LONGEST_PAUSE = 0.025

# Neither statement can fail, which would abort the caller's transaction.
_BEGIN = "SELECT pg_current_xact_id()::text, to_regclass('taskflow.installation') IS NOT NULL"
_CONFIRM = "SELECT pg_current_xact_id_if_assigned()::text, id FROM taskflow.installation"
# Against a snapshot, so that what has ended is also visible to whoever is told next.
_ENDED = """
SELECT id, pg_xact_status(id::xid8) FROM unnest($1::text[]) AS id
WHERE pg_visible_in_snapshot(id::xid8, pg_current_snapshot())
"""

_ELSEWHERE = (
    "connection",
    "is to another database than TaskFlow's, so the two cannot commit together",
)


class PostgresBorrowing:
    def __init__(self, database: Database, installation_id: str) -> None:
        self._database = database
        self._installation_id = installation_id
        self._open: defaultdict[str, list[Action]] = defaultdict(list)
        self._watcher: asyncio.Task[None] | None = None

    @contextlib.asynccontextmanager
    async def borrow(self, connection: CallersConnection) -> AsyncIterator[bool]:
        [(transaction, has_schema)] = await connection.fetch(_BEGIN)
        [(again, installation)] = await connection.fetch(_CONFIRM) if has_schema else [(None, None)]
        if installation != self._installation_id:
            raise InvalidInput(*_ELSEWHERE)
        with self._database.on(connection) as afterwards:
            yield again == transaction
        if afterwards:
            self._open[transaction] += afterwards
            if self._watcher is None or self._watcher.done():
                self._watcher = asyncio.create_task(self._watch(), context=contextvars.Context())

    async def close(self) -> None:
        if self._watcher:
            self._watcher.cancel()
            await asyncio.wait([self._watcher])
        if self._open:
            await self._look()

    async def _watch(self) -> None:
        pause = _FIRST_PAUSE
        while self._open:
            await asyncio.sleep(pause)
            await self._look()
            pause = min(pause * 1.5, _LONGEST_PAUSE)

    async def _look(self) -> None:
        try:
            ended = await self._database.hot(_ENDED, list(self._open))
        except Unavailable:
            self._open.clear()
            return
        for transaction, status in ended:
            for action in self._open.pop(transaction):
                if status == "committed":
                    action()
