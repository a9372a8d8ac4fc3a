"""Groups and replays, one pass at a time. The test plays the worker, and moves the clock."""

import asyncio

import pytest

from taskflow.bootstrap.services import Services
from taskflow.domain.attempts import Ending, Outcome, ended
from taskflow.domain.retry import RetryPolicy
from taskflow.domain.routes import route_of
from taskflow.domain.settlement import decide
from tests.support import by_hand

FAST = {"count": 10_000, "perMs": 1000}


class Morgue:
    def __init__(self, api, services, sql, ticket):
        self.api, self.services, self.sql, self.ticket = api, services, sql, ticket

    async def fill(self, count, error="no invoice {}"):
        ids = await by_hand.enqueue(self.services, count)
        await self.work(ids, error)
        await self.services.groups.sort(ids)
        return ids

    async def work(self, ids, error=None, attempts=1, route=by_hand.ROUTE):
        await self.services.backlog.release_due(1000)
        claims = await by_hand.claim(self.services, self.ticket, ids, route)
        assert len(claims) == len(ids)
        retry = RetryPolicy(max_attempts=attempts, delay_ms=600_000)

        def ending(run_id):
            return (
                ended(Outcome.FAILED, error.format(run_id)) if error else Ending(Outcome.SUCCEEDED)
            )

        await self.services.settling.settle([decide(c, ending(c.run_id), retry, 0) for c in claims])

    async def groups(self, **query):
        return (await self.api.ok("GET", "dlq/groups", params=query))["items"]

    async def replay(self, **request):
        self.start = f"dlq/groups/{(await self.groups())[0]['id']}/replay"
        replay = await self.api.ok("POST", self.start, {"rate": FAST} | request)
        self.path = f"dlq/replays/{replay['id']}"

    async def step(self, seconds=1, by=None):
        """Let that long go by for the replay. Returns the runs that are unfinished afterwards."""
        await self.sql.execute(
            "UPDATE taskflow.replays SET sends_at = sends_at - $1::float8 * interval '1 s',"
            " due_at = due_at - interval '1 h'",
            seconds,
        )
        await asyncio.gather(*(services.replays.advance() for services in by or [self.services]))
        return [row[0] for row in await self.sql.fetch("SELECT id FROM taskflow.runs ORDER BY id")]

    async def shows(self, **expected):
        replay = await self.api.ok("GET", self.path)
        assert {name: replay[name] for name in expected} == expected


@pytest.fixture
async def dlq(api, services, sql):
    await by_hand.define(services)
    return Morgue(api, services, sql, await by_hand.enlist(services))


async def test_groups_keep_their_counts_through_retries_and_purges(api, dlq):
    many, few = await dlq.fill(5), await dlq.fill(2, "disk {} is full")
    big, small = await dlq.groups()
    assert (big["count"], big["pattern"], big["job"]) == (5, "no invoice *", "job")
    assert (big["exampleRunId"], big["exampleError"]) == (str(many[-1]), f"no invoice {many[-1]}")
    assert big["firstSeenAt"] <= big["lastSeenAt"] < small["firstSeenAt"]
    assert await api.ids("dlq", group=small["id"]) == [str(run) for run in few[::-1]]
    cursor = (await api.ok("GET", "dlq/groups?limit=1"))["nextCursor"]
    assert await dlq.groups(cursor=cursor) == [small]
    assert await dlq.groups(job=await api.job()) == await dlq.groups(queue="other") == []

    await api.ok("POST", f"runs/{many[0]}/retry")
    await dlq.work(many[:1], "disk {} is full")
    assert len(await dlq.services.groups.sort([*many, *few])) == 1
    assert [group["count"] for group in await dlq.groups()] == [4, 3]
    assert await api.ok("POST", "dlq/retry", {"group": small["id"]}) == {"count": 3}
    assert await api.ok("POST", "dlq/purge", {"group": big["id"]}) == {"count": 4}
    assert await dlq.groups() == []
    assert await api.refusal("GET", f"dlq/groups/{big['id']}") == (404, None)


async def test_a_fingerprint_that_comes_late_does_not_mark_a_later_death(api, dlq, services):
    [run] = await by_hand.enqueue(services)
    await dlq.work([run], "first")
    [letter] = await services.dead_letters.read_unhandled([run])
    await api.ok("POST", f"runs/{run}/retry")
    await dlq.work([run], "second")
    assert await services.dead_letters.mark_handled([(letter, "0" * 12)]) == set()


async def test_the_rest_follow_a_whole_canary_whichever_process_moves_them(dlq, settings):
    ids = await dlq.fill(9)
    await dlq.replay(canary=2, maxInFlight=4)
    await dlq.fill(1)
    assert await dlq.step() == ids[:2]
    await dlq.work(ids[:1])
    assert await dlq.step() == ids[1:2]
    await dlq.shows(status="canary", succeeded=1, inFlight=1, total=9)
    await dlq.work(ids[1:2])

    other = await Services.open(settings)
    try:
        assert await dlq.step(by=[other]) == ids[2:6]
        assert await dlq.step(by=[other, dlq.services]) == ids[2:6]
    finally:
        await other.aclose()
    await dlq.work(ids[2:6])
    await dlq.api.ok("POST", "dlq/purge", {"ids": [str(ids[6])]})
    await dlq.work(await dlq.step())
    assert await dlq.step() == []
    await dlq.shows(status="finished", succeeded=8, skipped=1, failed=0, inFlight=0)
    assert [group["count"] for group in await dlq.groups()] == [1]
    assert await dlq.services.replay_store.seconds_until_due() is None


@pytest.mark.parametrize("canary", [0, 2])
async def test_it_halts_at_the_first_attempt_that_brings_the_error_back(dlq, canary):
    ids = await dlq.fill(5)
    await dlq.replay(canary=canary, maxInFlight=2)
    await dlq.step()
    await dlq.work(ids[:1], "no invoice 77", attempts=5)
    assert await dlq.step() == ids[:2]
    await dlq.shows(status="halted", reason=f"the error came back in run {ids[0]}")
    await dlq.work(ids[1:2])
    assert await dlq.step() == ids[:1]
    await dlq.shows(status="halted", succeeded=1, inFlight=1)


async def test_another_error_halts_a_canary_at_once_and_the_rest_after_ten_in_a_row(dlq):
    await dlq.fill(20)
    await dlq.replay(canary=1)
    await dlq.work(await dlq.step(), "something new")
    assert await dlq.step() == []
    await dlq.shows(status="halted", failed=1)

    await dlq.replay(canary=0, maxInFlight=5)
    for _ in range(2):
        sent = await dlq.step()
        await dlq.shows(status="running")
        await dlq.work(sent, "something new")
    assert await dlq.step() == []
    await dlq.shows(status="halted", failed=10)


async def test_neither_downtime_nor_absent_workers_add_up_to_a_burst(dlq):
    ids = await dlq.fill(5)
    await dlq.replay(canary=0, rate={"count": 1, "perMs": 600_000})
    await dlq.work(await dlq.step())
    assert await dlq.step(300) == []
    assert await dlq.step(86_400) == ids[1:2]
    assert await dlq.step(86_400) == ids[1:2]
    await dlq.work(ids[1:2])
    assert await dlq.step() == []
    assert await dlq.step(600) == ids[2:3]


async def test_a_group_has_one_replay_at_a_time_until_that_is_stopped(api, dlq):
    ids = await dlq.fill(3)
    await dlq.replay(canary=1)
    assert await api.refusal("POST", dlq.start) == (409, None)
    await dlq.step()
    for _ in range(2):
        assert (await api.ok("POST", f"{dlq.path}/stop"))["reason"] == "stopped by local admin"
    await dlq.work(ids[:1])
    assert await dlq.step() == []

    await dlq.replay()
    await dlq.work(await dlq.step())
    await dlq.step()
    replays = (await api.ok("GET", "dlq/replays"))["items"]
    assert [(r["status"], r["succeeded"]) for r in replays] == [("finished", 2), ("stopped", 1)]
    assert await api.refusal("POST", f"{dlq.path}/stop") == (409, None)


async def test_a_run_whose_unique_key_is_taken_is_skipped_and_is_no_canary(dlq, services):
    [kept] = await by_hand.enqueue(services, unique_key="k")
    await dlq.work([kept], "no invoice {}")
    await services.groups.sort([kept])
    ids = await dlq.fill(2)
    [rival] = await by_hand.enqueue(services, unique_key="k")
    await dlq.replay(canary=1)
    assert await dlq.step() == [rival]
    assert await dlq.step() == [ids[0], rival]
    await dlq.shows(status="canary", skipped=1)


async def test_bad_requests_name_their_cause(api, dlq):
    await dlq.fill(1)
    start = f"dlq/groups/{(await dlq.groups())[0]['id']}/replay"
    assert await api.refusal("POST", start, {"canary": -1}) == (422, "canary")
    assert await api.refusal("POST", "dlq/purge", {"group": ""}) == (422, "group")
    assert await api.refusal("GET", "dlq?group=x") == (422, "group")
    assert await api.refusal("GET", "dlq/groups?cursor=1-x") == (422, "cursor")
    await api.ok("DELETE", "jobs/job")
    assert await api.refusal("POST", start) == (409, None)


@pytest.mark.parametrize(
    ("moved", "status"), [({}, 201), ({"queue": "b"}, 403), ({"host": "b"}, 403)]
)
async def test_an_operator_replays_a_command_only_at_its_jobs_place(api, dlq, moved, status):
    await dlq.fill(1)
    ids = await by_hand.enqueue(dlq.services, **moved)
    route = route_of(moved.get("queue", "default"), "noop", moved.get("host"))
    await dlq.work(ids, "no invoice {}", route=route)
    await dlq.services.groups.sort(ids)
    await api.ok("PATCH", "jobs/job", {"handler": "command", "config": {"command": "true"}})

    [group] = await dlq.groups()
    answer = await api.post(f"dlq/groups/{group['id']}/replay", headers=await api.key("operator"))
    assert answer.status_code == status
    if moved:
        await dlq.replay()
