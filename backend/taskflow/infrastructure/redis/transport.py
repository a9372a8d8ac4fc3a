"""Publishes run IDs to arq queues, and carries signals between processes."""

import contextlib
import itertools
import secrets
from collections.abc import AsyncIterator, Callable, Mapping, Sequence

from arq.constants import in_progress_key_prefix, job_key_prefix
from redis.asyncio.client import PubSub

from taskflow.application.ports.transport import DEAD_LETTERS, Consumer
from taskflow.domain.errors import Unavailable
from taskflow.domain.routes import Lane, Position
from taskflow.infrastructure.redis import messages
from taskflow.infrastructure.redis.connection import TIMEOUT, Keys, connect, redis_errors
from taskflow.infrastructure.redis.inbox import ArqInbox

_QUIET_BEFORE_PING = 5.0

# Does what arq's `enqueue_job` does, for any number of messages in one round trip. A message that
# nobody holds and that has room takes the IDs instead; workers have been woken for it already.
# The signal for a small message in an empty queue repeats its IDs, as a hint to idle workers.
_PUBLISH = f"""
local queue_prefix = ARGV[1]
for i = 2, #ARGV, 6 do
    local route, topic, id, score, lane_start, body = unpack(ARGV, i, i + 5)
    local queue = queue_prefix .. route
    local last = redis.call('ZRANGE', queue, score, lane_start, 'BYSCORE', 'REV', 'LIMIT', 0, 1)[1]
    local size = last and redis.call('STRLEN', '{job_key_prefix}' .. last) or 0
    if size > 0 and size + #body <= {messages.MAX_IDS * messages.ID_SIZE}
        and redis.call('EXISTS', '{in_progress_key_prefix}' .. last) == 0 then
        redis.call('APPEND', '{job_key_prefix}' .. last, body)
    else
        redis.call('SET', '{job_key_prefix}' .. id, body, 'PX', {messages.LIFETIME_MS})
        redis.call('ZADD', queue, score, id)
        local is_news = #body <= {messages.MAX_HINTED * messages.ID_SIZE}
            and redis.call('ZCARD', queue) == 1
        redis.call('PUBLISH', topic, route .. '\\n' .. (is_news and body or ''))
    end
    redis.call('SADD', KEYS[1], route)
end
"""


class RedisTransport:
    def __init__(self, url: str, installation: str) -> None:
        self._redis = connect(url)
        self._keys = Keys(installation)
        self._publish = self._redis.register_script(_PUBLISH)
        sender = secrets.token_hex(8)
        self._message_ids = (f"taskflow-{sender}-{n}" for n in itertools.count())

    async def publish(self, runs: Mapping[Lane, Sequence[int]]) -> None:
        arguments: list[str | int | bytes] = [self._keys.queue_prefix]
        for (route, priority), unsorted in runs.items():
            ids = sorted(unsorted)
            for start in range(0, len(ids), messages.MAX_IDS):
                arguments += (
                    route,
                    self._keys.topic(messages.topic_of(route)),
                    next(self._message_ids),
                    messages.score_of(Position(priority, ids[start])),
                    messages.score_of(Position(priority, 0)),
                    messages.pack(ids[start : start + messages.MAX_IDS]),
                )
        with redis_errors():
            await self._publish([self._keys.routes], arguments)

    async def heads(self, routes: Sequence[str]) -> list[Position | None]:
        with redis_errors():
            async with self._redis.pipeline(transaction=False) as pipeline:
                for route in routes:
                    pipeline.zrange(self._keys.queue_prefix + route, 0, 0, withscores=True)
                # Workers find routes through this set, which may have been evicted too.
                pipeline.sadd(self._keys.routes, *routes)
                *firsts, _ = await pipeline.execute()
        return [messages.position_of(first[0][1]) if first else None for first in firsts]

    async def take_turn(self, chore: str, seconds: float) -> bool:
        key = self._keys.turn(chore)
        with redis_errors():
            return bool(await self._redis.set(key, b"", nx=True, px=round(seconds * 1000)))

    async def has_listeners(self, topic: str) -> bool:
        with redis_errors():
            return bool((await self._redis.pubsub_numsub(self._keys.topic(topic)))[0][1])

    async def signal(self, topic: str, message: bytes = b"") -> None:
        with redis_errors():
            await self._redis.publish(self._keys.topic(topic), message)

    @contextlib.asynccontextmanager
    async def listen(self, topic: str) -> AsyncIterator[AsyncIterator[bytes]]:
        async with self._redis.pubsub() as subscription:
            with redis_errors():
                await subscription.subscribe(self._keys.topic(topic))
                if not await subscription.get_message(timeout=TIMEOUT):
                    raise Unavailable("Redis is unavailable: it does not answer")
            yield _Signals(subscription)

    def inbox(self, accepts: Callable[[str], bool], consumer: Consumer) -> ArqInbox:
        return ArqInbox(self, self._redis, self._keys, messages.WAKE_TOPIC, accepts, consumer)

    def dead_letter_inbox(self, consumer: Consumer) -> ArqInbox:
        topic, accepts = messages.DEAD_LETTERS_TOPIC, DEAD_LETTERS.route.__eq__
        return ArqInbox(self, self._redis, self._keys, topic, accepts, consumer)

    async def ping(self) -> None:
        with redis_errors():
            await self._redis.ping()

    async def close(self) -> None:
        with contextlib.suppress(Unavailable), redis_errors():
            await self._redis.aclose(close_connection_pool=True)


class _Signals:
    def __init__(self, subscription: PubSub) -> None:
        self._subscription = subscription

    def __aiter__(self) -> "_Signals":
        return self

    async def __anext__(self) -> bytes:
        with redis_errors():
            while True:
                message = await self._subscription.get_message(timeout=_QUIET_BEFORE_PING)
                if message is None:
                    await self._subscription.ping()
                    message = await self._subscription.get_message(timeout=TIMEOUT)
                if message is None:
                    raise Unavailable("Redis is unavailable: it does not answer")
                if message["type"] == "message":
                    return bytes(message["data"])
