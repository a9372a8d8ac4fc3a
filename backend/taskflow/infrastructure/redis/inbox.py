"""An arq worker that serves many queues, best first, and wakes on a signal instead of polling."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Callable, Sequence
from typing import Any

from arq import ArqRedis, Retry, Worker, func
from arq.constants import in_progress_key_prefix, job_key_prefix

from taskflow.application.ports.transport import Consumer, Transport
from taskflow.domain.errors import Unavailable
from taskflow.infrastructure.redis import messages
from taskflow.infrastructure.redis.connection import Keys, redis_errors

log = logging.getLogger(__name__)

# How long a dead worker can hide a message. A live one holds it for milliseconds, and if it
# overstays, the worst that follows is a claim that finds nothing.
LOCK_MS = 2000
_POLL = 1.0
_REST_AFTER_ERROR = 1.0

# Locks the first free message of the best priority; on a tie, that of the route given first.
# Returns it as route, ID and score, after a list of the routes that turned out to be empty.
_TAKE = f"""
local function first_free(queue)
    local offset = 0
    while true do
        local found = redis.call('ZRANGE', queue, offset, offset, 'WITHSCORES')
        local id = found[1]
        if not id then return nil, nil, offset == 0 end
        if redis.call('EXISTS', '{job_key_prefix}' .. id) == 0 then
            redis.call('ZREM', queue, id)
        elseif redis.call('EXISTS', '{in_progress_key_prefix}' .. id) == 0 then
            return id, found[2], false
        else
            offset = offset + 1
        end
    end
end

local empty, best, best_band = {{}}, nil, 0
for i = 2, #ARGV do
    local id, score, is_empty = first_free(ARGV[1] .. ARGV[i])
    if is_empty then
        redis.call('SREM', KEYS[1], ARGV[i])
        empty[#empty + 1] = ARGV[i]
    elseif id and math.floor(score / {messages.BAND}) < best_band then
        best, best_band = {{ARGV[i], id, score}}, math.floor(score / {messages.BAND})
    end
end
if best then redis.call('SET', '{in_progress_key_prefix}' .. best[2], 1, 'PX', {LOCK_MS}) end
return {{empty, best}}
"""


class ArqInbox(Worker):
    """arq runs, retries and finishes each message. Only the finding and locking are replaced.

    Its own loop is never started, so there is no semaphore for a Redis error to leak.
    """

    def __init__(
        self,
        transport: Transport,
        redis: ArqRedis,
        keys: Keys,
        topic: str,
        accepts: Callable[[str], bool],
        consumer: Consumer,
    ) -> None:
        super().__init__(
            [func(self._consume, name=messages.FUNCTION)],  # type: ignore[arg-type]
            redis_pool=redis,
            handle_signals=False,
            job_deserializer=messages.as_arq_job,
            keep_result=0,
            log_results=False,
            # A message is handed back any number of times, and a claim is never cut short.
            max_tries=2**62,
            job_timeout=365 * 24 * 3600,
        )
        self._transport = transport
        self._keys = keys
        self._topic = topic
        self._accepts = accepts
        self._consumer = consumer
        self._take = redis.register_script(_TAKE)
        # The routes that may have messages, in the order of their turn.
        self._routes: dict[str, None] = {}
        self._signalled: set[str] = set()
        self._wake = asyncio.Event()
        self._is_idle = False
        self._hint: tuple[str, bytes] | None = None
        self._listening = False
        self._next_poll = 0.0
        self._resting_until = 0.0
        self._route = ""
        self._handed_back = False
        self._failure: Exception | None = None

    @property
    def connected(self) -> bool:
        return self._listening and time.monotonic() >= self._resting_until

    async def listen(self) -> None:
        try:
            async with self._transport.listen(self._topic) as signals:
                self._listening = True
                self._next_poll = 0
                self._wake.set()
                async for signal in signals:
                    name, _, hint = signal.partition(b"\n")
                    if self._accepts(route := name.decode()):
                        # A hint overtakes nothing only while nothing else is known to wait.
                        is_first = self._is_idle and not self._signalled
                        self._hint = (route, hint) if hint and is_first else None
                        self._signalled.add(route)
                        self._wake.set()
        finally:
            self._listening = False
            self._wake.set()

    async def wait(self, timeout: float) -> None:
        timer = self.loop.call_later(timeout, self._wake.set)
        self._is_idle = True
        try:
            await self._wake.wait()
        finally:
            self._is_idle = False
            timer.cancel()
            self._wake.clear()

    def take_hint(self) -> tuple[str, Sequence[int]] | None:
        hint, self._hint = self._hint, None
        return (hint[0], messages.unpack(hint[1])) if hint else None

    async def deliver(self) -> bool:
        if not self.connected:
            return False
        try:
            with redis_errors():
                delivered = await self._deliver()
        except Unavailable as error:
            log.debug("taking runs from Postgres for now", extra={"cause": str(error)})
            self._resting_until = time.monotonic() + _REST_AFTER_ERROR
            delivered = False
        failure, self._failure = self._failure, None
        if failure:
            raise failure
        return delivered

    async def _deliver(self) -> bool:
        if time.monotonic() >= self._next_poll:
            self._next_poll = time.monotonic() + _POLL
            known = await self.pool.smembers(self._keys.routes)  # type: ignore[misc]
            self._signalled.update(filter(self._accepts, map(bytes.decode, known)))
        self._routes.update(dict.fromkeys(self._signalled))
        self._signalled.clear()
        if not self._routes:
            return False

        arguments = [self._keys.queue_prefix, *self._routes]
        empty, *taken = await self._take([self._keys.routes], arguments)
        for route in empty:
            del self._routes[route.decode()]
        if not taken:
            return False
        self._route, message_id, score = map(bytes.decode, taken[0])
        self._routes[self._route] = self._routes.pop(self._route)
        self.queue_name = self._keys.queue_prefix + self._route

        self._handed_back = False
        await self.run_job(message_id, int(float(score)))
        # arq takes a cancellation for the end of the job, and swallows it.
        if (task := asyncio.current_task()) and task.cancelling():
            raise asyncio.CancelledError
        if self._handed_back:
            await self._transport.signal(self._topic, self._route.encode())
        return True

    async def _consume(self, context: dict[Any, Any], body: bytes) -> None:
        try:
            rest = await self._consumer(self._route, messages.unpack(body))
        except Exception as error:
            self._failure = error
            raise Retry from None
        if rest:
            self._handed_back = True
            with contextlib.suppress(Unavailable), redis_errors():
                key = job_key_prefix + context["job_id"]
                await self.pool.set(key, messages.pack(rest), xx=True, keepttl=True)
            # Only a bare Retry keeps the message's place.
            raise Retry
