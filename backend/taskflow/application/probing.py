"""What this process can tell of its stores and its own loops."""

import asyncio
from collections.abc import Awaitable, Callable
from time import perf_counter
from typing import NamedTuple, TypeAlias

from taskflow.domain.errors import Unavailable
from taskflow.domain.workers import Readiness

Ping: TypeAlias = Callable[[], Awaitable[None]]


class Answer(NamedTuple):
    seconds: float | None
    error: str | None = None


class Probe(NamedTuple):
    postgres: Answer
    redis: Answer
    stalled: list[str]


class Probing:
    def __init__(self, postgres: Ping, redis: Ping, stalled: Callable[[], list[str]]) -> None:
        self._pings = postgres, redis
        self._stalled = stalled

    async def probe(self) -> Probe:
        postgres, redis = await asyncio.gather(*map(_timed, self._pings))
        return Probe(postgres, redis, self._stalled())

    async def readiness(self) -> Readiness:
        """Anyone may ask, so it does not say where a store is or why it is away."""
        postgres, redis, stalled = await self.probe()
        if postgres.error:
            raise Unavailable("Postgres is unavailable")
        if stalled:
            raise Unavailable(f"these loops make no progress: {', '.join(stalled)}")
        return Readiness(postgres=True, redis=not redis.error)


async def _timed(ping: Ping) -> Answer:
    began = perf_counter()
    try:
        await ping()
    except Unavailable as error:
        return Answer(None, str(error))
    return Answer(perf_counter() - began)
