"""Limits, one step at a time: what is admitted, and what frees it."""

import json

import pytest

from taskflow.application.orders import Order
from taskflow.domain.attempts import Outcome
from taskflow.domain.queues import QueueDefinition
from taskflow.domain.runs import RunOptions
from taskflow.domain.users import LOCAL_ADMIN
from tests.support import by_hand
from tests.support.waiting import eventually


class Line:
    def __init__(self, services, sql, ticket):
        self.services, self.sql, self.ticket = services, sql, ticket

    async def enqueue(self, *keys, job="job", **options):
        order = Order(RunOptions(**options), [json.dumps({"shop": {"id": key}}) for key in keys])
        return (await self.services.enqueuing.enqueue(LOCAL_ADMIN, job, [order])).ids

    async def queued(self):
        await self.services.admission.flush()
        rows = await self.sql.fetch("SELECT id FROM taskflow.runs WHERE status = 'queued'")
        return sorted(row[0] for row in rows)

    async def start(self, *ids):
        return await by_hand.claim(self.services, self.ticket, ids)

    async def finish(self, *ids, outcome=Outcome.SUCCEEDED):
        claims = await self.start(*ids)
        assert len(claims) == len(ids)
        await by_hand.settle(self.services, claims, outcome)

    async def limit(self, **limits):
        await self.services.jobs.update(LOCAL_ADMIN, "job", {"limits": limits})


@pytest.fixture
async def line(services, sql):
    await by_hand.define(services, retry={"delayMs": 0})
    return Line(services, sql, await by_hand.enlist(services))


async def test_a_finished_or_cancelled_run_frees_its_slot_for_the_best_in_line(line):
    await line.limit(concurrency=2)
    a, b, c, d = await line.enqueue(1, 2, 3, 4)
    assert await line.queued() == [a, b]
    [urgent] = await line.enqueue(5, priority=1)
    assert await line.start(c, d, urgent) == []

    await line.finish(a)
    assert await line.queued() == [b, urgent]
    await line.services.runs.cancel(LOCAL_ADMIN, str(b))
    assert await line.queued() == [c, urgent]


@pytest.mark.parametrize(("most", "after_failure"), [(1, []), (2, [1, 2])])
async def test_only_a_limit_of_one_keeps_its_slot_through_a_retry(line, most, after_failure):
    await line.services.queues.create(
        LOCAL_ADMIN, QueueDefinition(name="default", max_parallel=most)
    )
    ids = await line.enqueue(1, 2, 3)
    await line.queued()

    await line.finish(ids[0], outcome=Outcome.FAILED)
    assert await line.queued() == [ids[place] for place in after_failure]
    await line.services.relay.release()
    assert await line.queued() == (ids[1:] if after_failure else ids[:1])


async def test_keys_take_turns_for_their_jobs_slots(line):
    await line.limit(concurrency=1, key="shop.id", keyConcurrency=2)
    busy = await line.enqueue(*["busy"] * 50)
    await line.queued()
    [other] = await line.enqueue("other")

    order = []
    for _ in range(4):
        order += await line.queued()
        await line.finish(order[-1])

    assert order == [busy[0], busy[1], other, busy[2]]


async def test_a_new_limit_counts_what_is_running_and_a_lifted_one_lets_all_through(line):
    ids = await line.enqueue(1, 1, 1, 2)
    running = await line.start(*ids[:2])

    await line.limit(key="shop.id", keyConcurrency=2)
    assert await line.queued() == ids[3:]
    await line.limit(keyConcurrency=3)
    assert await line.queued() == ids[2:]
    await line.limit(concurrency=1)
    assert await line.queued() == []
    await by_hand.settle(line.services, running)
    await line.services.jobs.update(LOCAL_ADMIN, "job", {"limits": None})
    assert await line.queued() == ids[2:]


async def test_a_paused_job_gives_up_its_slots_in_the_queue(line):
    await line.services.queues.create(LOCAL_ADMIN, QueueDefinition(name="default", max_parallel=1))
    await by_hand.define(line.services, "other")
    first, _ = await line.enqueue(1, 2)
    [other] = await line.enqueue(3, job="other")
    assert await line.queued() == [first]

    await line.services.jobs.pause(LOCAL_ADMIN, "job")
    assert await line.queued() == [other]
    await line.services.jobs.resume(LOCAL_ADMIN, "job")
    await line.finish(other)
    assert await line.queued() == [first]


async def test_a_rate_counts_from_the_start_and_not_from_the_admission(line):
    await line.limit(rate={"count": 2, "perMs": 1})
    ids = await line.enqueue(1, 2, 3, 4, 5)
    for _ in range(3):
        await line.services.relay.release()
        await line.services.admission.sweep()
    assert await line.queued() == ids[:2]

    await line.limit(rate={"perMs": 3_600_000})
    await line.finish(*await line.queued())
    await line.services.relay.release()
    assert await line.queued() == []

    async def released():
        await line.services.relay.release()
        return await line.queued()

    await line.limit(rate={"perMs": 1})
    assert await eventually(released) == ids[2:4]


async def test_the_sweep_admits_what_nobody_asked_for(line):
    await line.limit(concurrency=1)
    first, second = await line.enqueue(1, 2)
    await line.queued()
    await line.sql.execute("DELETE FROM taskflow.runs WHERE id = $1", first)

    await line.services.admission.sweep()
    assert await line.queued() == [second]


async def test_gates_hold_when_there_are_too_many_to_hash(line):
    await line.sql.execute(
        "INSERT INTO taskflow.gates (name, stage, job_id, paused) "
        "SELECT 'job ' || n, 2, n, true FROM generate_series(1000, 2000) AS n"
    )
    await line.finish(*await line.enqueue("free"))
    await line.limit(key="shop.id", keyConcurrency=1)
    first, second, other = await line.enqueue("a", "a", "b")
    assert await line.queued() == [first, other]
    await line.finish(first)
    assert await line.queued() == [second, other]
    await line.services.jobs.pause(LOCAL_ADMIN, "job")
    assert await line.start(second, other) == []


async def test_a_run_that_is_locked_for_a_moment_keeps_its_place(line):
    """As by a relay that came second to its retry."""
    await line.limit(key="shop.id", keyConcurrency=1)
    first, second, _ = await line.enqueue("a", "a", "a")
    assert await line.queued() == [first]
    async with line.sql.transaction():
        await line.sql.execute("SELECT FROM taskflow.runs WHERE id = $1 FOR UPDATE", second)
        await line.finish(first)
        assert await line.queued() == []
    await line.services.admission.sweep()
    assert await line.queued() == [second]
