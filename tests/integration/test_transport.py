"""Each behaviour of arq and Redis that TaskFlow relies on."""

import asyncio
import contextlib

import pytest
from arq.constants import in_progress_key_prefix, job_key_prefix
from hypothesis import given
from hypothesis import strategies as st

from taskflow.domain.routes import Lane, Position
from taskflow.infrastructure.redis import messages
from taskflow.infrastructure.redis.connection import Keys, connect
from taskflow.infrastructure.redis.transport import RedisTransport
from taskflow.runtime.loops import Loop, running
from tests.support import by_hand
from tests.support.waiting import eventually

A, B = "a  noop", "b  noop"


class Receiver:
    def __init__(self, transport, routes):
        self.received = []
        self.keep = None
        self.failure = None
        self.inbox = transport.inbox(routes.__contains__, self._consume)

    async def _consume(self, route, ids):
        if self.failure:
            raise self.failure
        self.received.append((route, list(ids[: self.keep])))
        return ids[self.keep :] if self.keep is not None else ()

    async def drain(self):
        while await self.inbox.deliver():
            pass
        return self.received


@pytest.fixture
async def receive(services):
    async with contextlib.AsyncExitStack() as stack:

        async def start(*routes):
            receiver = Receiver(services.transport, routes)
            await stack.enter_async_context(running([Loop("signals", receiver.inbox.listen, 0)]))
            await eventually(lambda: receiver.inbox.connected)
            return receiver

        yield start


@pytest.fixture
async def redis(settings):
    client = connect(settings.redis_url)
    yield client
    await client.aclose(close_connection_pool=True)


@pytest.fixture
def queue_of(services):
    return lambda route: Keys(services.installation.id).queue_prefix + route


positions = st.builds(Position, st.integers(-100, 100), st.integers(0, messages.BAND - 1))


@given(positions, positions)
def test_scores_are_negative_exact_and_in_order(one, other):
    score = float(messages.score_of(one))
    assert score < 0
    assert messages.position_of(score) == one
    assert (score < messages.score_of(other)) == one.precedes(other)


async def test_the_best_priority_goes_first_whatever_its_queue(services, receive):
    await services.transport.publish({Lane(A, -100): [1], Lane(B, 0): [2], Lane(A, 100): [3]})
    assert await (await receive(A, B)).drain() == [(A, [3]), (B, [2]), (A, [1])]


async def test_queues_of_one_priority_take_turns(services, receive):
    await services.transport.publish({Lane(A, 0): range(1, 2001), Lane(B, 0): range(3001, 5001)})
    routes = [route for route, _ in await (await receive(A, B)).drain()]
    assert routes in ([A, B, A, B], [B, A, B, A])


async def test_a_route_that_nobody_serves_blocks_no_other(services, receive):
    await services.transport.publish({Lane(A, 100): [1], Lane(B, 0): [2]})
    assert await (await receive(B)).drain() == [(B, [2])]
    assert await (await receive(A)).drain() == [(A, [1])]


async def test_runs_published_one_by_one_share_a_message(services, receive):
    for run_id in range(1, 51):
        await services.transport.publish({Lane(A, 0): [run_id]})
    assert await (await receive(A)).drain() == [(A, list(range(1, 51)))]


async def test_a_message_that_is_handed_back_keeps_its_place_for_ever(services, receive):
    await services.transport.publish({Lane(A, 0): range(1, 1002)})
    receiver = await receive(A)
    receiver.keep = 1

    for _ in range(20):
        assert await receiver.inbox.deliver()
    await services.transport.publish({Lane(A, 1): [5000]})
    await receiver.inbox.deliver()

    assert [ids for _, ids in receiver.received] == [[n] for n in (*range(1, 21), 5000)]


async def test_a_message_survives_a_consumer_that_fails(services, receive):
    await services.transport.publish({Lane(A, 0): [1]})
    receiver = await receive(A)
    receiver.failure = RuntimeError("no")
    with pytest.raises(RuntimeError):
        await receiver.inbox.deliver()

    receiver.failure = None
    assert await receiver.drain() == [(A, [1])]


async def test_a_held_message_hides_no_other_and_comes_back(services, receive, redis, queue_of):
    await services.transport.publish({Lane(A, 0): [1]})
    (held,) = await redis.zrange(queue_of(A), 0, -1)
    await redis.set(in_progress_key_prefix + held.decode(), 1)
    await services.transport.publish({Lane(A, 0): [2]})
    receiver = await receive(A)
    assert await receiver.drain() == [(A, [2])]

    await redis.delete(in_progress_key_prefix + held.decode())
    assert await receiver.drain() == [(A, [2]), (A, [1])]


async def test_a_message_whose_body_was_evicted_is_dropped(services, receive, redis, queue_of):
    await services.transport.publish({Lane(A, 1): [1], Lane(A, 0): [2]})
    (evicted,) = await redis.zrange(queue_of(A), 0, 0)
    await redis.delete(job_key_prefix + evicted.decode())

    assert await (await receive(A)).drain() == [(A, [2])]
    assert await services.transport.heads([A]) == [None]


async def test_a_delivered_message_leaves_nothing_behind(services, receive, redis, queue_of):
    await services.transport.publish({Lane(A, 0): [1]})
    (message,) = await redis.zrange(queue_of(A), 0, -1)
    await (await receive(A)).drain()

    assert await redis.keys(f"*{message.decode()}") == []
    assert await redis.keys(f"*{services.installation.id}*") == []


async def test_a_publish_wakes_an_idle_inbox_and_hints_at_the_runs(services, receive):
    receiver = await receive(A)
    await receiver.inbox.wait(0)
    waiting = asyncio.create_task(receiver.inbox.wait(3600))

    await services.transport.publish({Lane(A, 0): [10]})
    await waiting

    assert receiver.inbox.take_hint() == (A, [10])
    assert await receiver.drain() == [(A, [10])]


async def test_installations_that_share_a_redis_keep_apart(settings, receive):
    other = RedisTransport(settings.redis_url, "another")
    await other.publish({Lane(A, 0): [1]})
    await other.close()
    assert await (await receive(A)).drain() == []


async def test_the_relay_republishes_just_what_is_missing(services, receive, redis, queue_of, sql):
    await by_hand.define(services)
    lost = await by_hand.enqueue(services, 6000) + await by_hand.enqueue(services, 5, priority=9)
    await services.dispatcher.flush()
    await redis.delete(queue_of(by_hand.ROUTE))
    kept = await by_hand.enqueue(services, 3)
    await services.dispatcher.flush()
    await sql.execute("UPDATE taskflow.runs SET ready_at = ready_at - interval '1 minute'")

    await services.relay.repair()

    received = await (await receive(by_hand.ROUTE)).drain()
    assert [i for _, ids in received for i in ids] == lost[6000:] + lost[:6000] + kept
