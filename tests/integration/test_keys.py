import asyncio
import contextlib
import hashlib

import pytest

from taskflow.bootstrap.server import build_use_cases
from taskflow.domain.attempts import Outcome
from taskflow.domain.errors import Forbidden
from taskflow.domain.runs import RunFilter
from taskflow.infrastructure.postgres import run_search
from tests.support import by_hand
from tests.support.listeners import Refused, over_socket_io, over_sse, served
from tests.support.rest import bearer
from tests.support.waiting import eventually


async def test_a_key_is_shown_once_stored_hashed_and_ends_when_revoked(api, sql):
    key = await api.ok("POST", "keys", {"name": "ci", "role": "operator"})
    token = key.pop("token")
    assert (await api.ok("GET", "keys"))["items"] == [key]
    assert (key["status"], key["lastUsedAt"], key["hint"]) == ("active", None, token[:10])
    row = await sql.fetchrow("SELECT digest, api_keys::text FROM taskflow.api_keys")
    assert row[0] == hashlib.sha256(token.encode()).digest()
    assert token[10:] not in row[1]

    me = await api.ok("GET", "me", headers=bearer(token))
    assert (me["key"], me["role"]) == ("ci", "operator")
    assert await api.refusal("GET", "me", headers=bearer(token[:-1])) == (401, None)
    assert await api.refusal("POST", "keys", {"name": "ci"}) == (409, None)

    await api.ok("DELETE", "keys/ci")
    assert await api.refusal("GET", "me", headers=bearer(token)) == (401, None)
    await api.ok("POST", "keys", {"name": "ci"})
    assert [k["status"] for k in (await api.ok("GET", "keys"))["items"]] == ["active", "revoked"]


async def test_a_key_expires_and_bad_ones_are_not_made(api, sql):
    headers = await api.key("viewer", expiresAt="2999-01-01T00:00:00Z")
    await api.ok("GET", "me", headers=headers)
    await sql.execute("UPDATE taskflow.api_keys SET expires_at = now()")
    assert await api.refusal("GET", "me", headers=headers) == (401, None)

    job = await api.job()
    for field, wrong in [
        ("name", {"name": "12"}),
        ("expiresAt", {"expiresAt": "2020-01-01T00:00:00Z"}),
        ("jobs", {"jobs": []}),
        ("jobs[1]", {"jobs": [job, "missing"]}),
        ("jobs", {"jobs": [job], "role": "admin"}),
    ]:
        assert await api.refusal("POST", "keys", {"name": "k"} | wrong) == (422, field)
    assert [key["status"] for key in (await api.ok("GET", "keys"))["items"]] == ["expired"]


async def test_concurrent_requests_share_a_look_up_and_use_is_written_rarely(
    api, services, sql, monkeypatch
):
    token = (await api.ok("POST", "keys", {"name": "ci"}))["token"]
    auth, statements, hot = build_use_cases(services).auth, [], services.database.hot
    monkeypatch.setattr(
        services.database, "hot", lambda text, *rest: statements.append(text) or hot(text, *rest)
    )
    for _ in range(2):
        actors = await asyncio.gather(*(auth.admit(token, "127.0.0.1") for _ in range(64)))
        assert {actor.key for actor in actors} == {"ci"}
    await sql.execute("UPDATE taskflow.api_keys SET last_used_at = last_used_at - interval '61 s'")
    await auth.authenticate(token)
    verbs = [text.split()[0] for text in statements]
    assert verbs == ["SELECT", "UPDATE", "SELECT", "SELECT", "UPDATE"]


async def test_a_limited_key_works_on_its_own_jobs_and_passes_over_the_rest(
    api, services, monkeypatch
):
    for name in ("own", "other"):
        await by_hand.define(services, name, retry={"maxAttempts": 1})
    as_key = {"headers": await api.key("operator", jobs=["own"])}

    async def ids(path):
        return [item["id"] for item in (await api.ok("GET", path, **as_key))["items"]]

    mine = (await api.ok("POST", "jobs/own/runs", **as_key))["id"]
    theirs = await by_hand.enqueue(services, 5, "other")
    claims = await by_hand.claim(services, await by_hand.enlist(services), [int(mine), *theirs])
    await by_hand.settle(services, claims, Outcome.FAILED)
    for nearest in (run_search.NEAREST, 2):
        monkeypatch.setattr(run_search, "NEAREST", nearest)
        assert await ids("runs") == await ids("dlq") == await ids("runs?queue=default") == [mine]
    for part in ("", "/logs", "/result"):
        await api.ok("GET", f"runs/{mine}{part}", **as_key)
    for action in ("dlq/retry", "runs/cancel", "runs/retry"):
        assert await api.ok("POST", action, {"all": True}, **as_key) == {"count": 1}
    assert await api.ok("POST", "dlq/purge", {"ids": [str(theirs[0])]}, **as_key) == {"count": 0}
    assert len(await api.ids("dlq")) == 5

    steps = [{"job": "own"}, {"job": "other"}]
    await api.ok("POST", "workflows", {"name": "mixed", "steps": steps})
    flow = await api.ok("POST", "workflows", {"name": "w", "steps": steps[:1]}, **as_key)
    assert await ids("workflows") == [flow["id"]]
    await api.ok("POST", f"workflows/{flow['id']}/cancel", **as_key)
    for method, path, body in [
        ("GET", "runs?job=other", None),
        ("POST", "workflows", {"name": "w", "steps": steps}),
        ("POST", "jobs/own/runs", {"queue": "elsewhere"}),
        ("PATCH", "jobs/own", {"priority": 1}),
    ]:
        assert await api.refusal(method, path, body, **as_key) == (403, None), path

    await api.ok("PATCH", "jobs/own", {"name": "renamed"})
    await api.ok("POST", "jobs/renamed/pause", **as_key)
    await api.ok("DELETE", "jobs/renamed")
    await api.job(name="renamed")
    assert await ids("jobs") == (await api.ok("GET", "keys/program"))["jobs"] == []
    assert await api.refusal("POST", "jobs/renamed/runs", **as_key) == (403, None)


async def test_the_use_cases_hold_a_limited_key_whatever_the_interface(api, services):
    await api.enqueue(await api.job())
    key = await api.ok("POST", "keys", {"name": "k", "role": "operator", "jobs": [await api.job()]})
    use = build_use_cases(services)
    actor = await use.auth.authenticate(key["token"])
    assert (await use.runs.page(actor, RunFilter(), None, 10)).items == []
    for call in (
        use.queues.show(actor, "default"),
        use.queues.page(actor, None, 10),
        use.queues.clear(actor, "default"),
        use.commands.send(actor, "default", [], None),
        use.exporting.export(actor, "json"),
    ):
        with pytest.raises(Forbidden, match="limited to jobs"):
            await call


async def test_streams_carry_only_a_keys_own_jobs_and_end_with_it(services):
    async with served(services) as server, contextlib.AsyncExitStack() as stack:
        api = server.api
        own, other = await api.job(), await api.job()
        key = await api.ok("POST", "keys", {"name": "k", "jobs": [own]})
        theirs = await api.ok("POST", f"jobs/{other}/runs")
        streams = []
        for listen in (over_sse, over_socket_io):
            for room in (f"run:{theirs['id']}", f"job:{theirs['jobId']}"):
                with pytest.raises(Refused, match="403"):
                    await stack.enter_async_context(listen(server.url, key["token"], room))
            streams.append(await stack.enter_async_context(listen(server.url, key["token"], "all")))

        await api.ok("POST", f"runs/{theirs['id']}/cancel")
        await api.ok("POST", f"jobs/{other}/pause")
        await api.ok("POST", "queues/default/pause")
        mine = await api.ok("POST", f"jobs/{own}/runs")
        for heard in streams:
            await heard.first("run.updated", id=mine["id"])
        await api.ok("DELETE", "keys/k")
        for heard in streams:
            await heard.first("closed", status=401)
            await eventually(lambda heard=heard: heard.has_ended)
            told = [data for name, data in heard.events if "." in name]
            assert {data.get("jobId", data.get("id")) for data in told} == {mine["jobId"]}


async def test_a_limited_key_does_not_meet_another_jobs_run_through_a_shared_key(api):
    own, other = await api.job(), await api.job()
    as_key, once = await api.key("operator", jobs=[own]), {"Idempotency-Key": "k"}
    for body, headers in [
        ({"uniqueKey": "k"}, {}),
        ({"debounceKey": "k", "debounceMs": 60_000}, {}),
        ({}, once),
    ]:
        theirs = await api.ok("POST", f"jobs/{other}/runs", body, headers=headers)
        mine = await api.ok("POST", f"jobs/{own}/runs", body, headers=as_key | headers)
        assert (mine["job"], mine["id"] != theirs["id"]) == (own, True)

    async def submit(job, headers):
        flow = {"name": "w", "steps": [{"job": job}]}
        return (await api.ok("POST", "workflows", flow, headers=headers | once))["id"]

    mine = await submit(own, as_key)
    assert await submit(other, {}) != mine
    assert await submit(own, await api.key("operator", "successor", jobs=[own])) == mine


async def test_a_limited_key_does_not_skip_or_reopen_other_jobs_steps(api):
    own, other = await api.job(), await api.job()
    as_key = {"headers": await api.key("operator", jobs=[own])}
    steps = [{"job": own}, {"job": other, "after": [own]}]
    await api.ok("POST", "workflows", {"name": "mixed", "steps": steps})
    [step] = await api.ids("runs", job=own)
    await api.ok("POST", "workflows", {"name": "own", "steps": steps[:1]})
    for action in ("cancel", "retry"):
        before = await api.ok("GET", "runs", params={"job": other})
        assert await api.refusal("POST", f"runs/{step}/{action}", **as_key) == (403, None)
        assert await api.ok("POST", f"runs/{action}", {"all": True}, **as_key) == {"count": 1}
        assert await api.ok("GET", "runs", params={"job": other}) == before
        await api.ok("POST", f"runs/{step}/{action}")


async def test_who_may_read_metrics_alerts_and_the_doctor(api):
    paths = f"{api.root}/metrics", "alerts", "alerts/rules", "doctor"
    for headers, expected in [
        (await api.key("admin", "admin"), [200, 200, 200, 200]),
        (await api.key("viewer", "viewer"), [200, 200, 403, 403]),
        (await api.key("operator", jobs=[await api.job()]), [403, 403, 403, 403]),
    ]:
        assert [(await api.get(path, headers=headers)).status_code for path in paths] == expected
