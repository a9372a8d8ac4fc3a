"""The harness's own connections to Postgres and Redis, for resetting and inspecting them."""

import asyncio
from contextlib import contextmanager
from urllib.parse import urlsplit

import asyncpg
from redis import Redis

from tests.bench.processes import STEP_TIMEOUT


class Database:
    """A blocking connection, since the harness does one thing at a time."""

    def __init__(self, url):
        self.url = url

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._connection = self._loop.run_until_complete(asyncpg.connect(self.url))
        return self

    def __exit__(self, *_):
        self._connection.terminate()
        # The socket only closes on the loop's next turn.
        self._loop.run_until_complete(asyncio.sleep(0))
        self._loop.close()

    def value(self, sql):
        return self._loop.run_until_complete(self._connection.fetchval(sql, timeout=STEP_TIMEOUT))


class Stores:
    def __init__(self, servers, admin):
        self._admin = admin
        self.redis_url = servers.redis.url
        self.redis_socket = str(servers.redis.socket_path)
        self.redis = Redis(unix_socket_path=self.redis_socket, socket_timeout=STEP_TIMEOUT)

    def create_database(self, name, template="template0"):
        """Create a database and return its URL."""
        self._admin.value(f"CREATE DATABASE {name} TEMPLATE {template}")
        return urlsplit(self._admin.url)._replace(path=f"/{name}").geturl()

    @contextmanager
    def fresh(self, template):
        """Flush Redis, and yield a new copy of a database."""
        self.redis.flushall()
        # A drop also forces a checkpoint, so no trial pays for the writes of the one before.
        self._admin.value("DROP DATABASE IF EXISTS trial WITH (FORCE)")
        with Database(self.create_database("trial", template)) as database:
            yield database

    def versions(self):
        return {
            "Postgres": self._admin.value("SHOW server_version"),
            "Redis": self.redis.info("server")["redis_version"],
        }
