"""Embedded servers for a test session, and an empty installation on them for each test."""

import contextlib
import secrets
from collections.abc import Awaitable, Callable, Iterator
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from taskflow.bootstrap.services import migrate_database, open_database
from taskflow.infrastructure.embedded.servers import EmbeddedServers
from taskflow.infrastructure.postgres import scratch
from taskflow.infrastructure.postgres.database import Database
from taskflow.sdk.link import Link
from taskflow.settings import Settings


class Installations:
    def __init__(self, servers: EmbeddedServers) -> None:
        self._servers = servers
        self._template = urlsplit(servers.postgres.url).path.removeprefix("/")
        # In a thread, since the test may have a loop running in this one.
        self._run = Link(None).run_sync
        self._run(migrate_database(Settings(database_url=servers.postgres.url)))

    @contextlib.contextmanager
    def fresh(self, home: Path) -> Iterator[Settings]:
        name = f"test_{secrets.token_hex(6)}"
        self._on("postgres", partial(scratch.create_copy, name=name, template=self._template))
        try:
            self._on(name, partial(scratch.rename_installation, name=name))
            yield Settings(
                home=home, database_url=self._url(name), redis_url=self._servers.redis.url
            )
        finally:
            self._on("postgres", partial(scratch.drop, name=name))

    def _url(self, name: str) -> str:
        return self._servers.postgres.url.replace(f"/{self._template}?", f"/{name}?")

    def _on(self, name: str, work: Callable[[Database], Awaitable[None]]) -> None:
        async def connected() -> None:
            database = open_database(Settings(database_url=self._url(name)), timeout=60)
            try:
                await work(database)
            finally:
                await database.close()

        self._run(connected())
