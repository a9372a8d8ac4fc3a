"""A run that is not running can say why."""

import pytest

from taskflow.domain.attempts import Outcome
from taskflow.domain.workers import WorkerProfile
from tests.support import by_hand
from tests.support.rest import PASSWORD, bearer


@pytest.fixture
def why(api, services):
    async def ask(run):
        await services.admission.flush()
        return {r["kind"]: r for r in (await api.ok("GET", f"runs/{run}/why"))["reasons"]}

    return ask


async def worker(services, handlers=("noop",), status="online", running=0, host="h", queues=()):
    profile = WorkerProfile(
        name="w", host=host, pid=1, queues=list(queues), concurrency=2, lease_ms=600_000
    )
    worker_id = await services.workers.register(profile)
    await services.workers.heartbeat(worker_id, status, handlers, running)
    return await services.executors.enlist(worker_id, 1, [])


async def test_every_reason_is_given_and_a_pause_says_who_and_when(api, why):
    ada = {"email": "ada@example.com", "password": PASSWORD}
    await api.ok("POST", "users", ada | {"role": "operator"})
    as_ada = bearer((await api.ok("POST", "auth/login", ada))["token"])
    job = await api.job()
    run = await api.enqueue(job, delayMs=3_600_000, expiresInMs=1000)
    paused = await api.ok("POST", f"jobs/{job}/pause", headers=as_ada)
    again = await api.ok("POST", f"jobs/{job}/pause")
    assert (again["pausedBy"], again["pausedAt"]) == ("ada@example.com", paused["pausedAt"])
    await api.ok("POST", "queues/default/pause")
    assert (await api.ok("PATCH", "queues/default", {"timeoutMs": 5}))["pausedBy"] == "local admin"

    reasons = await why(run)
    assert list(reasons) == ["not_due", "job_paused", "queue_paused", "no_worker", "expires"]
    assert reasons["not_due"]["until"] == (await api.ok("GET", f"runs/{run}"))["runAt"]
    assert f"{job!r} was paused by ada@example.com at 2" in reasons["job_paused"]["message"]

    for path in (f"jobs/{job}", "queues/default"):
        resumed = await api.ok("POST", f"{path}/resume")
        assert (resumed["pausedBy"], resumed["pausedAt"]) == (None, None)
    assert list(await why(run)) == ["not_due", "no_worker", "expires"]


async def test_it_names_what_the_live_workers_lack(api, services, sql, why):
    run = await api.enqueue(await api.job("command", config={"command": "true"}, host="db"))
    await worker(services, queues=["mail"])
    assert list(await why(run)) == ["no_host", "no_queue", "commands_not_allowed"]

    await worker(services, ["command"])
    await worker(services, host="db")
    [reason] = (await why(run)).values()
    assert reason["message"] == "No live worker on the host 'db' allows commands."

    await worker(services, ["command"], "draining", host="db")
    assert list(await why(run)) == ["workers_draining"]
    await worker(services, ["command"], running=2, host="db")
    assert list(await why(run)) == ["workers_busy"]
    await worker(services, ["command"], running=1, host="db")
    assert list(await why(run)) == ["ready"]
    await sql.execute("UPDATE taskflow.workers SET heartbeat_at = now() - interval '1 h'")
    assert list(await why(run)) == ["no_worker"]


async def test_it_names_the_runs_that_hold_its_key_and_counts_those_ahead(api, services, why):
    await worker(services)
    job = await api.job(limits={"key": "shop", "keyConcurrency": 1, "concurrency": 2})
    a, second, third, b, c = [await api.enqueue(job, payload={"shop": s}) for s in "aaabc"]
    await services.admission.flush()
    urgent = await api.enqueue(job, payload={"shop": "a"}, priority=1)

    reasons = (await api.ok("GET", f"runs/{third}/why"))["reasons"]
    assert [(r["kind"], r["runs"], r["count"]) for r in reasons] == [
        ("concurrency_limit", [a], 1),
        ("concurrency_limit", [a, b], 2),
        ("runs_ahead", [], 2),
    ]
    assert reasons[0]["message"] == f"The key shop = 'a' has 1 slot, held by run {a}."
    assert (await why(second))["runs_ahead"]["count"] == 1
    assert "runs_ahead" not in await why(urgent)
    [reason] = (await why(c)).values()
    assert reason["message"] == f"The job {job!r} has 2 slots, held by runs {a}, {b}."
    assert (await why(b))["runs_ahead"]["message"] == "1 run is ahead of it."


async def test_a_rate_says_when_it_reopens(api, services, why):
    ticket, job = await worker(services), await api.job()
    await api.ok("PATCH", "queues/default", {"rate": {"count": 1, "perMs": 3_600_000}})
    first, second = await api.enqueue(job), await api.enqueue(job)
    assert "reopens 1h after" in (await why(second))["rate_limit"]["message"]

    await by_hand.settle(services, await by_hand.claim(services, ticket, [int(first)]))
    await services.admission.sweep()
    [reason] = (await why(second)).values()
    assert "The queue 'default' has used its rate of 1/h. It reopens at" in reason["message"]
    assert reason["until"] > (await api.ok("GET", f"runs/{first}"))["finishedAt"]


async def test_a_schedules_one_at_a_time_is_not_called_a_limit(api, services, why):
    await worker(services)
    job = await api.job()
    await api.ok("PUT", f"jobs/{job}/schedule", {"cron": "0 0 1 1 *", "overlap": "queue"})
    first, second = await api.enqueue(job), await api.enqueue(job)
    assert [(kind, r["runs"]) for kind, r in (await why(second)).items()] == [
        ("one_at_a_time", [first])
    ]


async def test_it_follows_a_run_from_its_start_to_its_end(api, services, sql, why):
    ticket = await worker(services)
    job = await api.job(retry={"delayMs": 600_000})
    failing, cancelled, late = [await api.enqueue(job) for _ in range(3)]
    claims = await by_hand.claim(services, ticket, [int(failing), int(cancelled)])
    assert (await why(failing))["running"]["message"] == "Attempt 1 is running on the worker w."
    await by_hand.settle(services, claims[:1], Outcome.FAILED)
    assert list(await why(failing)) == ["retry_delay"]
    await sql.execute("UPDATE taskflow.attempts SET outcome = 'snoozed'")
    assert list(await why(failing)) == ["snoozed"]
    await sql.execute("UPDATE taskflow.runs SET expires_at = now() WHERE id = $1", int(late))
    assert list(await why(late)) == ["expired"]

    await api.ok("POST", f"runs/{cancelled}/cancel")
    assert list(await why(cancelled)) == ["running", "cancelling"]
    await sql.execute("UPDATE taskflow.workers SET status = 'lost'")
    assert list(await why(cancelled)) == ["worker_silent", "cancelling"]
    await by_hand.settle(services, claims[1:], Outcome.CANCELLED)
    assert (await why(cancelled))["finished"]["message"] == "It was cancelled."
    for missing in ("404", "x"):
        assert await api.refusal("GET", f"runs/{missing}/why") == (404, None)
