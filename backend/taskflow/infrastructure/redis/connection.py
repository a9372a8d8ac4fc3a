"""The Redis client, and the names that one installation uses in it."""

from collections.abc import Iterator
from contextlib import contextmanager

from arq import ArqRedis
from redis.asyncio import ConnectionPool
from redis.exceptions import RedisError

from taskflow.domain.errors import RedisUnavailable

# Runs go on without Redis, so a silent one is given up on quickly.
TIMEOUT = 2.0


def connect(url: str) -> ArqRedis:
    pool = ConnectionPool.from_url(
        "redis" + url.removeprefix("valkey") if url.startswith("valkey") else url,
        socket_timeout=TIMEOUT,
        socket_connect_timeout=TIMEOUT,
    )
    return ArqRedis(pool)


@contextmanager
def redis_errors() -> Iterator[None]:
    try:
        yield
    except (RedisError, OSError) as error:
        raise RedisUnavailable(f"Redis is unavailable: {error}") from None


class Keys:
    """Prefixed by installation, so that several can share a Redis without swapping run IDs."""

    def __init__(self, installation: str) -> None:
        self.prefix = f"taskflow:{installation}:"
        self.routes = self.prefix + "routes"
        self.queue_prefix = self.prefix + "queue:"

    def topic(self, name: str) -> str:
        return f"{self.prefix}topic:{name}"

    def turn(self, chore: str) -> str:
        return f"{self.prefix}turn:{chore}"
