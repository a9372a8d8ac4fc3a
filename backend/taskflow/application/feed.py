"""Hands the fleet's events to a server's subscribers, for as long as their credentials hold."""

import asyncio
import contextlib
import contextvars
from collections.abc import Awaitable, Callable, Coroutine, Iterable

import msgspec

from taskflow.application.ports.events import EVENTS_TOPIC, Broadcast, Bulletin
from taskflow.application.runs import Runs
from taskflow.application.subscription import Subscription, phase_of
from taskflow.domain.errors import TaskFlowError, Throttled, Unauthenticated, Unavailable
from taskflow.domain.events import checked_room
from taskflow.domain.users import Actor

MAX_SUBSCRIPTIONS = 1000
# Long enough for what several processes say of one run to be put in order.
_GATHER = 0.04
_CREDENTIAL_INTERVAL = 1.0
_RETRY = 1.0

_STOPPING = "the server is stopping"
_decode = msgspec.msgpack.Decoder(Bulletin).decode


class Feed:
    """It listens to Redis only while it has subscribers, which is how publishers know of them."""

    def __init__(
        self, broadcast: Broadcast, authenticate: Callable[[str], Awaitable[Actor]], runs: Runs
    ) -> None:
        self._broadcast = broadcast
        self._authenticate = authenticate
        self._runs = runs
        self._guards: dict[Subscription, asyncio.Task[None]] = {}
        self._listener: asyncio.Task[None] | None = None
        self._has_tried = asyncio.Event()
        self._gathered: Bulletin | None = None
        self._tasks: set[asyncio.Task[None]] = set()
        self._is_closed = False

    async def subscribe(self, token: str, rooms: Iterable[str] = ()) -> Subscription:
        """Every change from now on reaches it, or else a resync does. Every role may listen."""
        subscription = Subscription(await self._authenticate(token))
        for room in rooms:
            await self.join(subscription, room)
        if self._is_closed:
            raise Unavailable(_STOPPING)
        if len(self._guards) >= MAX_SUBSCRIPTIONS:
            raise Throttled(f"this server already has {MAX_SUBSCRIPTIONS:,} live subscribers")
        self._guards[subscription] = self._start(self._guard(subscription, token))
        if self._listener is None:
            self._has_tried.clear()
            self._listener = self._start(self._listen())
        try:
            await self._has_tried.wait()
        except asyncio.CancelledError:
            self.unsubscribe(subscription)
            raise
        return subscription

    async def join(self, subscription: Subscription, room: str) -> None:
        kind, _, name = checked_room(room).partition(":")
        if kind == "run":
            await self._runs.check_reaches(subscription.actor, name)
        subscription.join(room)

    def unsubscribe(self, subscription: Subscription, reason: TaskFlowError | None = None) -> None:
        subscription.end(reason or Unavailable("the subscription has ended"))
        if guard := self._guards.pop(subscription, None):
            guard.cancel()
        if self._listener and not self._guards:
            self._listener.cancel()
            self._listener = None
            self._has_tried.set()

    async def close(self) -> None:
        self._is_closed = True
        for subscription in list(self._guards):
            self.unsubscribe(subscription, Unavailable(_STOPPING))
        while self._tasks:
            for task in self._tasks:
                task.cancel()
            await asyncio.wait(self._tasks, timeout=0.1)

    def _start(self, work: Coroutine[None, None, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work, context=contextvars.Context())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def _guard(self, subscription: Subscription, token: str) -> None:
        reason: TaskFlowError = Unavailable("the credential could not be checked")
        try:
            while subscription in self._guards:
                await asyncio.sleep(_CREDENTIAL_INTERVAL)
                # While Postgres is away nobody's access can change, and expiry does not need it.
                with contextlib.suppress(Unavailable):
                    if await self._authenticate(token) != subscription.actor:
                        raise Unauthenticated("your access has changed: connect again")
        except TaskFlowError as error:
            reason = error
        finally:
            self.unsubscribe(subscription, reason)

    async def _listen(self) -> None:
        # The Redis client may swallow a cancellation, so being replaced is looked for as well.
        own = asyncio.current_task()
        while self._listener is own:
            with contextlib.suppress(Unavailable):
                async with self._broadcast.listen(EVENTS_TOPIC) as messages:
                    if self._has_tried.is_set():
                        self._gather(Bulletin(follows_gap=True))
                    self._has_tried.set()
                    async for message in messages:
                        if self._listener is not own:
                            return
                        self._gather(_read(message))
            # Runs go on without Redis, so subscribers are told to look for themselves meanwhile.
            self._gather(Bulletin(follows_gap=True))
            self._has_tried.set()
            await asyncio.sleep(_RETRY)

    def _gather(self, bulletin: Bulletin) -> None:
        if self._gathered is None:
            self._gathered = bulletin
            asyncio.get_running_loop().call_later(_GATHER, self._fan_out, bulletin)
        else:
            self._gathered.add(bulletin)

    def _fan_out(self, bulletin: Bulletin) -> None:
        self._gathered = None
        # Reopening takes a run back, so around it only the order of arrival says what came first.
        if not any(change.is_reopening for change in bulletin.runs):
            bulletin.runs.sort(key=phase_of)
        for subscription in self._guards:
            subscription.offer(bulletin)


def _read(message: bytes) -> Bulletin:
    try:
        return _decode(message)
    except msgspec.DecodeError:
        return Bulletin(follows_gap=True)
