"""Claims, fencing and enqueuing, against Postgres."""

import asyncio

import pytest

from taskflow.domain.attempts import Outcome
from taskflow.domain.routes import route_of
from taskflow.domain.users import LOCAL_ADMIN
from tests.support.by_hand import claim, define, enlist, enqueue, settle, status
from tests.support.waiting import eventually


@pytest.fixture
async def ticket(services):
    await define(services, retry={"delayMs": 0})
    return await enlist(services)


async def test_of_many_claims_on_the_same_runs_one_gets_each(services, ticket):
    ids = await enqueue(services, 200)
    tickets = [ticket] + [await enlist(services) for _ in range(5)]

    claimed = await asyncio.gather(*(claim(services, each, ids) for each in tickets))

    assert sorted(c.run_id for claims in claimed for c in claims) == ids


async def test_a_claim_is_only_for_its_route(services, ticket):
    ids = await enqueue(services)
    assert await claim(services, ticket, ids, route_of("other", "noop", None)) == []


async def test_a_claim_that_arrives_after_a_fence_gets_nothing(services, ticket):
    ids = await enqueue(services)
    fenced = await services.executors.fence(ticket.executor_id)

    assert await claim(services, ticket, ids) == []
    assert len(await claim(services, fenced, ids)) == 1


async def test_a_fence_waits_for_a_claim_in_flight(services, ticket, sql):
    ids = await enqueue(services)
    blocked = "SELECT count(*) = $1 FROM pg_locks WHERE NOT granted AND pid = ANY($2)"

    async def waiting(count):
        await sql.execute("SELECT pg_stat_clear_snapshot()")
        ours = "SELECT array_agg(pid) FROM pg_stat_activity WHERE datname = current_database()"
        return await sql.fetchval(blocked, count, await sql.fetchval(ours))

    async with sql.transaction():
        await sql.execute("SELECT FROM taskflow.runs FOR UPDATE")
        claiming = asyncio.create_task(claim(services, ticket, ids))
        await eventually(lambda: waiting(1))
        fencing = asyncio.create_task(services.executors.fence(ticket.executor_id))
        await eventually(lambda: waiting(2))
    await fencing

    held = await services.execution.holdings(ticket.executor_id, ids)
    assert [holding.claim.run_id for holding in held] == [c.run_id for c in await claiming] == ids


async def test_the_result_of_an_earlier_attempt_is_refused(services, ticket):
    ids = await enqueue(services)
    first = await claim(services, ticket, ids)
    await settle(services, first, Outcome.LOST)
    await services.backlog.release_due(10)
    second = await claim(services, ticket, ids)

    await settle(services, first, Outcome.SUCCEEDED)
    assert await status(services, ids[0]) == "running"

    await settle(services, second + first, Outcome.SUCCEEDED)
    run = await services.runs.get(str(ids[0]))
    assert [attempt.outcome for attempt in run.attempts] == ["lost", "succeeded"]


async def test_an_idempotency_key_outlives_its_run(services, ticket):
    ids = await enqueue(services, key="once")
    await settle(services, await claim(services, ticket, ids))

    assert await enqueue(services, key="once") == ids


async def test_an_open_transaction_on_one_key_stalls_no_other(services, ticket, sql):
    job = int((await services.jobs.get("job")).id)
    holder = sql.transaction()
    await holder.start()
    await sql.execute("INSERT INTO taskflow.idempotency_keys VALUES ('held', $1, '')", job)

    stalled = asyncio.create_task(enqueue(services, key="held"))
    others = await asyncio.gather(*(enqueue(services, key=f"free-{n}") for n in range(20)))
    assert len({ids[0] for ids in others}) == 20
    assert not stalled.done()

    await holder.rollback()
    assert len(await stalled) == 1


async def test_an_open_transaction_that_has_counted_runs_stalls_nobody(services, ticket, sql):
    job = int((await services.jobs.get("job")).id)
    async with sql.transaction():
        await sql.execute(
            "INSERT INTO taskflow.counter_deltas (at, job_id, queue, counter, amount) "
            "VALUES (now(), $1, 'default', 'created', 1)",
            job,
        )
        await settle(services, await claim(services, ticket, await enqueue(services, 3)))
        await services.counters.fold()

    analytics = await services.counters.read(job, None, 60, 2)
    assert analytics.counts["succeeded"] == 3
    assert sum(minute.created for minute in analytics.per_minute) == 4


async def test_an_enqueue_never_uses_an_outdated_definition(services, ticket):
    await enqueue(services)
    await services.jobs.update(LOCAL_ADMIN, "job", {"queue": "moved", "priority": 7})

    (run_id,) = await enqueue(services)

    run = await services.runs.get(str(run_id))
    assert (run.queue, run.priority) == ("moved", 7)


async def test_a_run_that_slipped_past_a_pause_is_parked_not_claimed(services, ticket, sql):
    ids = await enqueue(services)
    await services.jobs.pause(LOCAL_ADMIN, "job")
    await sql.execute("UPDATE taskflow.runs SET status = 'queued', gate = NULL, passed = 3")

    assert await claim(services, ticket, ids) == []
    assert await services.execution.sift(route_of("default", "noop", None), ids) == []
    assert await status(services, ids[0]) == "waiting"


async def test_concurrent_enqueues_each_get_their_own_run(services, ticket):
    sent = await asyncio.gather(*(enqueue(services, 2, priority=n) for n in range(40)))

    for priority, ids in enumerate(sent):
        assert [(await services.runs.get(str(i))).priority for i in ids] == [priority] * 2
