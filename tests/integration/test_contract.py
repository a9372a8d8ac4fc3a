"""What REST and gRPC promise alike. Every test runs through both."""

import pytest

from taskflow.api.grpc.server import TASKFLOW
from taskflow.application import rate_limits
from tests.support.interfaces import Rest, grpc_beside, refusal

EXACT = '{"id":12345678901234567890123,"price":0.10000000000000000000001,"name":"Zoë 🙂"}'
HOOK = {"url": "https://example.com/hook", "headers": {"X-Key": "hush"}}


@pytest.fixture(params=["rest", "grpc"])
async def face(request, api):
    if request.param == "rest":
        yield Rest(api)
    else:
        async with grpc_beside(api) as opened:
            yield opened


async def test_a_run_keeps_its_options_and_every_digit_of_its_payload(face, api):
    job = await api.job(payload={"own": True}, priority=5)
    options = {"priority": 0, "queue": "mail", "runAt": "2040-01-31T06:00:00.250000Z"}
    kept = {"timeoutMs": 31_000_000_000, "callbacks": {"onSuccess": HOOK}}
    made = await face.enqueue(job, payload=EXACT, **options, **kept)
    for run in (made, await face.get_run(made["id"])):
        assert run.items() >= (options | {"payload": EXACT, "status": "delayed"}).items()
        assert run["overrides"].items() >= kept.items()
    assert await face.get_run(made["id"]) == await Rest(api).get_run(made["id"])

    plain = await face.enqueue(job)
    assert (plain["payload"], plain["result"], plain["priority"]) == ('{"own":true}', "null", 5)
    assert (await face.enqueue(job, payload="null"))["payload"] == "null"


async def test_an_idempotency_key_holds_across_interfaces(face, api):
    job = await api.job()
    first = await Rest(api).enqueue(job, key="k", payload='{"a":1,"b":2}', priority=1)
    again = await face.enqueue(job, key="k", payload='{"b": 2, "a": 1}', priority=1)
    assert again["id"] == first["id"]
    assert await refusal(face.enqueue(job, key="k", payload="1")) == (422, "Idempotency-Key")
    ids = await face.enqueue_many(job, [{}, {"payload": "1"}], key="many")
    assert await face.enqueue_many(job, [{}, {"payload": "1"}], key="many") == ids
    assert await api.ids("runs") == [*reversed(ids), first["id"]]


async def test_bad_input_is_refused_by_name_and_makes_no_run(face, api):
    job = await api.job()
    for run, expected in [
        ({"priority": 101}, (422, "priority")),
        ({"maxAttempts": 0}, (422, "maxAttempts")),
        ({"queue": "no spaces"}, (422, "queue")),
        ({"delayMs": 0, "runAt": "2040-01-01T00:00:00Z"}, (422, "runAt")),
        ({"runAt": "9999-01-01T00:00:00Z"}, (422, "runAt")),
        ({"uniqueKey": "a\0b"}, (422, "uniqueKey")),
        ({"callbacks": {"onCancel": {"url": "ftp://a"}}}, (422, "callbacks.onCancel.url")),
        ({"payload": '{"someKey":"\\u0000"}'}, (422, "payload.someKey")),
        ({"payload": "1e999"}, (422, "payload")),
        ({"payload": "[" * 101 + "]" * 101}, (422, "payload")),
        ({"payload": f'"{"x" * 2**20}"'}, (413, "payload")),
    ]:
        assert await refusal(face.enqueue(job, **run)) == expected
    assert await refusal(face.enqueue("nothing")) == (404, None)
    assert await refusal(face.enqueue_many(job, [{}, {"priority": 101}])) == (
        422,
        "runs[1].priority",
    )
    assert await refusal(face.enqueue_many(job, [{}] * 10_001)) == (413, "runs")
    assert await refusal(face.list_runs(limit=1001)) == (422, "limit")
    assert await refusal(face.list_queues(cursor="x")) == (422, "cursor")
    assert await refusal(face.watch("lobby")) == (422, "room")
    assert await api.ids("runs") == []


async def test_runs_are_listed_cancelled_retried_and_counted(face, api):
    job = await api.job(queue="mail")
    ids = await face.enqueue_many(job, [{}, {}, {}])
    await api.enqueue(await api.job())
    page = await face.list_runs(job=job, limit=2)
    last = await face.list_runs(job=job, limit=2, cursor=page["nextCursor"])
    assert [run["id"] for run in page["items"] + last["items"]] == ids[::-1]
    assert last["nextCursor"] is None
    assert (await face.list_runs(since="2040-01-01T00:00:00Z"))["items"] == []

    assert await refusal(face.retry_run(ids[0])) == (409, None)
    assert (await face.cancel_run(ids[0]))["status"] == "cancelled"
    (found,) = (await face.list_runs(queue="mail", status=["cancelled", "running"]))["items"]
    assert found["id"] == ids[0]
    queue = await face.get_queue("mail")
    assert (queue["status"], queue["counts"]["queued"]) == ("active", 2)
    assert "mail" in [queue["name"] for queue in (await face.list_queues())["items"]]

    reopened = await face.retry_run(ids[0], payload=EXACT)
    assert (reopened["id"], reopened["payload"]) == (ids[0], EXACT)
    for missing in (face.get_run("404"), face.cancel_run("x"), face.get_queue("none")):
        assert await refusal(missing) == (404, None)


async def test_each_operation_admits_exactly_the_roles_that_it_should(face, api):
    """Each call is one that fails anyway, so an admitted caller gets that error instead."""
    operations = {
        "Enqueue": (True, lambda: face.enqueue("none"), 404),
        "EnqueueStream": (True, lambda: face.enqueue_many("none", [{}]), 404),
        "CancelRun": (True, lambda: face.cancel_run("404"), 404),
        "RetryRun": (True, lambda: face.retry_run("404"), 404),
        "GetRun": (False, lambda: face.get_run("404"), 404),
        "ListRuns": (False, lambda: face.list_runs(cursor="x"), 422),
        "GetQueue": (False, lambda: face.get_queue("none"), 404),
        "ListQueues": (False, lambda: face.list_queues(cursor="x"), 422),
        "Watch": (False, lambda: face.watch("lobby"), 422),
    }
    assert set(operations) == set(TASKFLOW.methods_by_name)
    tokens = {role: await api.token(role) for role in ("viewer", "operator")}
    tokens |= {"admin": face.token, "nobody": None, "stranger": "nonsense"}
    for who, face.token in tokens.items():
        for name, (writes, call, expected) in operations.items():
            if who in ("nobody", "stranger"):
                expected = 401
            elif who == "viewer" and writes:
                expected = 403
            assert (await refusal(call()))[0] == expected, (who, name)


async def test_a_demoted_or_removed_user_loses_access_at_once(face, api):
    job = await api.job()
    face.token = await api.token("operator")
    run = (await face.enqueue(job, callbacks={"onSuccess": HOOK}))["id"]
    assert "hush" in str(await face.get_run(run))

    await api.ok("PATCH", "users/operator@example.com", {"role": "viewer"})
    assert await refusal(face.enqueue(job)) == (403, None)
    assert "hush" not in str(await face.get_run(run))
    await api.ok("DELETE", "users/operator@example.com")
    assert await refusal(face.get_run(run)) == (401, None)


async def test_a_key_reaches_only_its_jobs_and_ends_when_revoked(face, api):
    own, other = await api.job(), await api.job()
    theirs = await api.enqueue(other)
    key = await api.ok("POST", "keys", {"name": "k", "role": "operator", "jobs": [own]})
    face.token = key["token"]
    [mine] = await face.enqueue_many(own, [{}])
    assert [run["id"] for run in (await face.list_runs())["items"]] == [mine]
    assert (await face.cancel_run(mine))["status"] == "cancelled"
    for call in (
        *(face.enqueue(other), face.enqueue_many(other, [{}]), face.list_runs(job=other)),
        *(face.get_run(theirs), face.cancel_run(theirs), face.retry_run(theirs)),
        *(face.get_queue("default"), face.list_queues(), face.watch(f"run:{theirs}")),
    ):
        assert await refusal(call) == (403, None)
    assert (await api.ok("GET", "audit"))["items"][0]["actor"] == "key k"
    await api.ok("DELETE", "keys/k")
    assert await refusal(face.get_run(mine)) == (401, None)


async def test_rate_limits_count_a_credential_or_an_address_across_interfaces(
    face, api, monkeypatch
):
    job, rest = await api.job(), Rest(api)
    key = await api.ok("POST", "keys", {"name": "k", "role": "operator"})
    limits = api._transport.app.state.use_cases.rate_limits
    monkeypatch.setattr(rate_limits, "time", lambda: 615)
    limits._per_credential = limits._per_address = 2
    for token, status in (key["token"], 404), ("nonsense", 401):
        face.token = rest.token = token
        refusals = [await refusal(each.get_run("404")) for each in (rest, face, face, rest)]
        assert [refused[0] for refused in refusals] == [status, status, 429, 429]
    face.token = key["token"]
    assert await refusal(face.enqueue_many(job, [{}])) == (429, None)


async def test_runs_carry_the_trace_of_their_enqueue(face, api):
    job = await api.job()
    face.headers = {"traceparent": f"00-{'a' * 32}-{'b' * 16}-01", "tracestate": "shop=1"}
    for run in ((await face.enqueue(job))["id"], *await face.enqueue_many(job, [{}])):
        assert (await face.get_run(run))["overrides"].items() >= face.headers.items()
