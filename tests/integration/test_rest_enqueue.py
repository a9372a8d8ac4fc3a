import asyncio
from datetime import datetime, timedelta

from tests.support.waiting import eventually


def key(text):
    return {"headers": {"Idempotency-Key": text}}


async def test_the_answer_is_the_run_as_it_was_stored(api):
    job = await api.job(payload={"from": "the job"})
    overrides = {"queue": "mail", "priority": -3, "timeoutMs": 5, "maxAttempts": 9, "host": "a"}
    for body in ({}, {"payload": None}, overrides, {"delayMs": 60_000}):
        run = await api.ok("POST", f"jobs/{job}/runs", body)
        assert run == await api.ok("GET", f"runs/{run['id']}") | {"runsAhead": None}
        assert run["payload"] == body.get("payload", {"from": "the job"})


async def test_a_run_is_delayed_only_until_a_future_time(api):
    path = f"jobs/{await api.job()}/runs"
    run = await api.ok("POST", path, {"delayMs": 60_000})
    wait = datetime.fromisoformat(run["runAt"]) - datetime.fromisoformat(run["createdAt"])
    assert (run["status"], wait) == ("delayed", timedelta(minutes=1))
    run = await api.ok("POST", path, {"runAt": "2100-01-01T02:00:00+02:00"})
    assert (run["status"], run["runAt"]) == ("delayed", "2100-01-01T00:00:00Z")
    assert (await api.ok("POST", path, {"runAt": "2001-01-01T00:00:00Z"}))["status"] == "queued"


async def test_a_bulk_keeps_its_order_and_each_runs_options(api):
    runs = [{"payload": n, "priority": n % 3} for n in range(10_000)]
    ids = (await api.ok("POST", f"jobs/{await api.job()}/runs/bulk", {"runs": runs}))["ids"]
    assert len(set(ids)) == 10_000
    for n in (0, 4_001, 9_999):
        run = await api.ok("GET", f"runs/{ids[n]}")
        assert (run["payload"], run["priority"]) == (n, n % 3)


async def test_a_bulk_is_all_or_nothing(api):
    path = f"jobs/{await api.job()}/runs/bulk"
    for runs, refusal in (
        ([{}, {"priority": 101}], (422, "runs[1].priority")),
        ([{}, {"payload": {"a": "\0"}}], (422, "runs[1].payload.a")),
        ([{}, {"payload": "x" * 2**20}], (413, "runs[1].payload")),
        ([{}] * 10_001, (413, "runs")),
    ):
        assert await api.refusal("POST", path, {"runs": runs}) == refusal
    assert await api.ok("POST", path, {"runs": []}) == {"ids": []}
    assert await api.ids("runs") == []


async def test_a_repeat_returns_the_same_run_however_it_is_spelt(api):
    path = f"jobs/{await api.job()}/runs"
    run = await api.ok("POST", path, content='{"payload":{"a":1,"b":2}}', **key("k"))
    again = await api.ok("POST", path, content='{"payload": {"b": 2, "a": 1}}', **key('"k"'))
    assert again == run
    await api.ok("POST", f"runs/{run['id']}/cancel")
    later = await api.ok("POST", path, {"payload": {"a": 1, "b": 2}}, **key("k"))
    assert (later["id"], later["status"]) == (run["id"], "cancelled")


async def test_a_key_belongs_to_one_request_of_one_job(api):
    path = f"jobs/{await api.job()}/runs"
    await api.ok("POST", path, {"payload": 2**53}, **key("k"))
    for other in ({"payload": 2**53 + 1}, {"payload": 2**53, "priority": 1}, {}):
        assert await api.refusal("POST", path, other, **key("k")) == (422, "Idempotency-Key")
    for bad in ("", "k" * 256):
        assert await api.refusal("POST", path, **key(bad)) == (422, "Idempotency-Key")
    await api.ok("POST", f"jobs/{await api.job()}/runs", **key("k"))
    assert len(await api.ids("runs")) == 2


async def test_a_bulk_can_be_repeated_too(api):
    request = "POST", f"jobs/{await api.job()}/runs/bulk", {"runs": [{}, {"priority": 1}]}
    assert await api.ok(*request, **key("k")) == await api.ok(*request, **key("k"))
    assert len(await api.ids("runs")) == 2


async def test_a_key_is_kept_for_over_a_day_but_not_for_ever(api, services, sql):
    path = f"jobs/{await api.job()}/runs"

    async def repeat_after(hours):
        age = timedelta(hours=hours)
        await sql.execute(
            "UPDATE taskflow.idempotency_keys SET created_at = now() - $1::interval", age
        )
        await services.writer.forget_old_keys()
        return (await api.ok("POST", path, **key("k")))["id"]

    first = await repeat_after(0)
    assert await repeat_after(49) == first, "its run has yet to finish"
    await api.ok("POST", f"runs/{first}/cancel")
    assert first == await repeat_after(25) != await repeat_after(49)


async def test_fifty_repeats_behind_a_first_that_rolls_back_make_one_run(api, sql):
    path = f"jobs/{await api.job()}/runs"
    await sql.execute("BEGIN")
    await sql.execute(
        "INSERT INTO taskflow.idempotency_keys (job_id, key, fingerprint) "
        "SELECT max(id), 'k', '' FROM taskflow.jobs"
    )
    repeats = asyncio.gather(*(api.ok("POST", path, **key("k")) for _ in range(50)))
    blocked = (
        "SELECT count(*) > 1 FROM pg_locks WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))"
    )
    await eventually(lambda: sql.fetchval(blocked))
    await sql.execute("ROLLBACK")
    assert [*{run["id"] for run in await repeats}] == await api.ids("runs")


async def test_a_bad_request_harms_none_that_arrive_with_it(api):
    path = f"jobs/{await api.job()}/runs"
    await api.ok("POST", path, **key("used"))
    keys = [*"abcde", "used", *"fghij"]
    answers = await asyncio.gather(*(api.post(path, json={"payload": k}, **key(k)) for k in keys))
    assert [answer.status_code for answer in answers] == [201] * 5 + [422] + [201] * 5
    assert len(await api.ids("runs")) == 11
