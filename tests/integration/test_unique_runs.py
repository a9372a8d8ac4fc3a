"""Unique, debounced and expiring runs."""

import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from taskflow.domain.attempts import Outcome
from tests.support import by_hand

PAST = "2020-01-01T00:00:00Z"
HOUR = 3_600_000


@pytest.fixture
async def job(api):
    return await api.job(name="job")


async def start(services, run):
    return await by_hand.claim(services, await by_hand.enlist(services), [int(run)])


async def test_a_key_has_one_unfinished_run_retries_included(api, services, job):
    [run] = set(
        await asyncio.gather(*(api.enqueue(job, uniqueKey="k", payload=n) for n in range(30)))
    )
    assert await api.enqueue(await api.job(), uniqueKey="k") != run

    claims = await start(services, run)
    assert await api.enqueue(job, uniqueKey="k") == run
    await by_hand.settle(services, claims, Outcome.FAILED)
    await services.exclusive_keys.prune()
    repeat = await api.ok("POST", "jobs/job/runs", {"uniqueKey": "k"})
    assert (repeat["id"], repeat["status"]) == (run, "retrying")

    await api.ok("POST", f"runs/{run}/cancel")
    assert await api.enqueue(job, uniqueKey="k") != run


async def test_a_retry_takes_its_key_back_or_is_refused(api, services, sql, job):
    first = await api.enqueue(job, uniqueKey="k")
    await api.ok("POST", f"runs/{first}/cancel")
    second = await api.enqueue(job, uniqueKey="k")
    assert "unique key" in (await api.post(f"runs/{first}/retry")).json()["detail"]

    await api.ok("POST", f"runs/{second}/cancel")
    await services.exclusive_keys.prune()
    assert await sql.fetchval("SELECT count(*) FROM taskflow.exclusive_keys") == 0
    assert await api.ok("POST", "runs/retry", {"all": True}) == {"count": 1}
    assert await api.enqueue(job, uniqueKey="k") == second


async def test_a_bulk_call_merges_its_own_runs_and_names_one_for_each(api, job):
    old = await api.enqueue(job, uniqueKey="old", payload=0)
    kinds = [{"uniqueKey": "a"}, {}, {"debounceMs": HOUR}, {"uniqueKey": "old"}] * 2
    runs = [kind | {"payload": n} for n, kind in enumerate(kinds, start=1)]

    ids = (await api.ok("POST", "jobs/job/runs/bulk", {"runs": runs}))["ids"]

    payloads = [(await api.ok("GET", f"runs/{run}"))["payload"] for run in ids]
    assert payloads == [1, 2, 7, 0, 1, 6, 7, 0]
    assert set(await api.ids("runs")) == {old, *ids}


async def test_the_last_payload_wins_until_the_quiet_period_is_over(api, services, sql, job):
    async def debounced(payload, key="k"):
        body = {"debounceMs": HOUR, "debounceKey": key, "payload": payload}
        return await api.ok("POST", "jobs/job/runs", body)

    first, second = await debounced(1), await debounced(2)
    assert (second["id"], second["payload"], second["status"]) == (first["id"], 2, "delayed")
    assert datetime.fromisoformat(second["runAt"]) > datetime.fromisoformat(first["runAt"])
    assert (await debounced(3, "other"))["id"] != first["id"]

    await sql.execute("UPDATE taskflow.runs SET due_at = now()")
    await services.relay.release()
    assert (await debounced(4))["id"] != first["id"]
    assert (await api.ok("GET", f"runs/{first['id']}"))["payload"] == 2


async def test_an_expired_run_never_starts_and_says_why(api, services, job):
    run = await api.enqueue(job, expiresAt=PAST, callbacks={"onCancel": "https://example.com/"})
    assert await start(services, run) == []

    await services.intervening.expire()
    result = await api.ok("GET", f"runs/{run}/result")
    assert (result["status"], result["error"]) == ("cancelled", "it expired before it could start")
    assert len(await api.ids("runs", job="taskflow:callbacks")) == 1

    await api.ok("POST", f"runs/{run}/retry")
    await services.relay.release()
    assert len(await start(services, run)) == 1


async def test_an_expiry_counts_from_the_due_time_and_spares_a_running_run(api, services, sql):
    await api.job(name="job", expiresInMs=HOUR)
    made = await api.ok("POST", "jobs/job/runs", {"delayMs": HOUR})
    assert made["expiresAt"] == (await api.ok("GET", f"runs/{made['id']}"))["expiresAt"]
    assert datetime.fromisoformat(made["expiresAt"]) > datetime.now(UTC) + timedelta(minutes=110)

    await start(services, run := await api.enqueue("job"))
    await sql.execute("UPDATE taskflow.runs SET expires_at = now()")
    await services.intervening.expire()
    assert await api.ids("runs", status="running") == [run]
    assert await api.ids("runs", status="cancelled") == [made["id"]]


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"debounceMs": 1, "delayMs": 1}, "debounceMs"),
        ({"debounceMs": 1, "uniqueKey": "k"}, "debounceMs"),
        ({"debounceKey": "k"}, "debounceKey"),
        ({"expiresAt": PAST, "expiresInMs": 1}, "expiresAt"),
        ({"uniqueKey": "k" * 256}, "uniqueKey"),
    ],
)
async def test_options_that_contradict_each_other_are_refused(api, job, body, field):
    assert await api.refusal("POST", "jobs/job/runs", body) == (422, field)


async def test_an_expired_run_stands_for_no_other(api, job):
    for key in ({"uniqueKey": "k"}, {"debounceMs": HOUR}):
        late = await api.enqueue(job, expiresAt=PAST, **key)
        assert await api.enqueue(job, **key) != late


async def test_expiry_passes_over_a_run_that_an_open_transaction_holds(api, services, sql, job):
    held, other = [await api.enqueue(job, expiresAt=PAST) for _ in range(2)]
    async with sql.transaction():
        await sql.execute("UPDATE taskflow.runs SET expires_at = NULL WHERE id = $1", int(held))
        await services.intervening.expire()
    assert await api.ids("runs", status="cancelled") == [other]


@pytest.mark.parametrize(("first", "last"), [("one", "two"), ("one", None), (None, "two")])
async def test_a_debounced_run_keeps_its_host(api, job, first, last):
    run = await api.enqueue(job, debounceMs=HOUR, host=first)
    assert await api.enqueue(job, debounceMs=HOUR, host=last) == run
    assert (await api.ok("GET", f"runs/{run}"))["overrides"].get("host") == first


async def test_a_step_that_waits_for_its_parents_is_no_queues_oldest_wait(api, sql, job):
    steps = [{"job": job, "name": "a", "delayMs": HOUR}, {"job": job, "name": "b", "after": ["a"]}]
    await api.ok("POST", "workflows", {"name": "slow", "steps": steps})
    await sql.execute("UPDATE taskflow.runs SET ready_at = now() - interval '1 hour'")
    assert not (await api.ok("GET", "queues/default"))["oldestWaitMs"]
