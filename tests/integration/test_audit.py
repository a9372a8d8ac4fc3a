import pytest

from taskflow.application import applying, runs
from taskflow.domain.audit import Deed
from taskflow.domain.documents import convert
from taskflow.domain.jobs import Declaration
from taskflow.domain.users import LOCAL_ADMIN, Actor, Role
from taskflow.infrastructure.postgres import audit_store
from tests.support import by_hand
from tests.support.rest import PASSWORD, bearer


async def entries(api, **query):
    """Oldest first."""
    return (await api.ok("GET", "audit", params=query))["items"][::-1]


async def deeds(api, **query):
    return [f"{entry['action']} {entry['subject']}" for entry in await entries(api, **query)]


async def test_each_change_is_recorded_once_and_a_repeat_is_not(api):
    expected = []
    for method, path, body, deed in [
        ("POST", "queues", {"name": "q"}, "queue.create q"),
        ("PATCH", "queues/q", {"maxParallel": 2}, "queue.update q"),
        ("POST", "queues/q/pause", None, "queue.pause q"),
        ("POST", "queues/q/pause", None, None),
        ("POST", "queues/q/resume", None, "queue.resume q"),
        ("DELETE", "queues/q", None, "queue.remove q"),
        ("POST", "jobs", {"name": "j", "handler": "noop"}, "job.create j"),
        ("PATCH", "jobs/j", {"priority": 5}, "job.update j"),
        ("PATCH", "jobs/j", {"priority": 5}, None),
        ("POST", "jobs/j/pause", None, "job.pause j"),
        ("POST", "jobs/j/resume", None, "job.resume j"),
        ("PUT", "jobs/j/schedule", {"cron": "@daily"}, "schedule.create j"),
        ("PUT", "jobs/j/schedule", {"cron": "@weekly"}, "schedule.update j"),
        ("POST", "jobs/j/schedule/pause", None, "schedule.pause j"),
        ("DELETE", "jobs/j/schedule", None, "schedule.remove j"),
        ("POST", "jobs/j/runs", None, None),
        ("POST", "runs/1/cancel", None, "run.cancel 1"),
        ("POST", "runs/1/cancel", None, None),
        ("POST", "runs/1/retry", None, "run.retry 1"),
        ("POST", "queues/default/clear", None, "run.cancel default"),
        ("POST", "dlq/purge", {"all": True}, None),
        ("POST", "workflows", {"name": "w", "steps": [{"job": "j"}]}, None),
        ("POST", "workflows/1/cancel", None, "workflow.cancel 1"),
        ("PATCH", "config", {"priority": 1}, "defaults.update defaults"),
        ("PUT", "secrets/S", {"value": "one"}, "secret.create S"),
        ("PUT", "secrets/S", {"value": "two"}, "secret.update S"),
        ("DELETE", "secrets/S", None, "secret.remove S"),
        ("POST", "users", {"email": "a@b.c", "password": PASSWORD}, "user.create a@b.c"),
        ("PATCH", "users/a@b.c", {"role": "operator"}, "user.update a@b.c"),
        ("DELETE", "users/a@b.c", None, "user.remove a@b.c"),
        ("POST", "keys", {"name": "k"}, "key.create k"),
        ("DELETE", "keys/k", None, "key.revoke k"),
        ("DELETE", "keys/k", None, None),
        ("DELETE", "jobs/j", None, "job.remove j"),
    ]:
        await api.ok(method, path, body)
        expected += [deed] if deed else []
    assert await deeds(api) == expected
    [entry] = await entries(api, action="user.update")
    assert (entry["before"], entry["after"]) == ({"role": "viewer"}, {"role": "operator"})


async def test_no_credential_is_recorded(api, sql):
    def config(word):
        url = f"https://ada:{word}@example.com/hook?key={word}"
        headers = {"X-Own": word, "X-Named": "${secret:S}"}
        return {"url": url, "headers": headers, "signingSecret": "whsec_" + word * 8}

    await api.ok("PUT", "secrets/S", {"value": "hush"})
    await api.ok("POST", "users", {"email": "a@b.c", "password": "hush hush"})
    await api.ok("PATCH", "users/a@b.c", {"password": "hush hush hush"})
    token = (await api.ok("POST", "keys", {"name": "k", "role": "admin"}))["token"]
    payload = {"db": {"password": "hush"}, "tell": "https://hooks.slack.com/services/hush"}
    job = await api.job("http", config=config("hush"), payload=payload)
    change = {"config": config("hushhush"), "payload": "x" * 5000}
    await api.ok("PATCH", f"jobs/{job}", change, headers=bearer(token))

    everything = await sql.fetchval("SELECT string_agg(audit::text, '') FROM taskflow.audit")
    assert [word for word in ("hush", "argon2", token[10:]) if word in everything] == []
    [entry] = await entries(api, actor="key k")
    assert entry["after"]["payload"] == "(5,002 bytes)"
    assert entry["after"]["config"]["url"] == "https://********@example.com/hook?********"
    assert entry["after"]["config"]["headers"] == {"X-Own": "********", "X-Named": "${secret:S}"}


async def test_a_change_and_its_entry_commit_together(api, services, sql, monkeypatch):
    await by_hand.define(services)
    await by_hand.enqueue(services, 5)
    monkeypatch.setattr(runs, "_STEP", 2)
    await sql.execute("""ALTER TABLE taskflow.audit ADD CHECK (after NOT LIKE '%"count":5%')""")
    with pytest.raises(Exception, match="violates check constraint"):
        await services.queues.clear(LOCAL_ADMIN, "default")
    [entry] = await entries(api, action="run")
    assert entry["after"]["count"] == len(await api.ids("runs", status="cancelled")) == 4


async def test_a_file_makes_bounded_entries_and_a_dry_run_or_code_makes_none(
    api, services, monkeypatch
):
    declared = {"name": "coded", "handler": "python:coded", "schedule": {"cron": "@daily"}}
    await services.declarations.apply([convert(declared, Declaration)])
    monkeypatch.setattr(applying, "MOST_AUDITED", 2)
    jobs = [{"name": name, "handler": "noop", "schedule": {"cron": "@daily"}} for name in "abcde"]
    await api.ok("POST", "import?dryRun=true", {"jobs": jobs})
    assert await deeds(api) == []
    await api.ok("POST", "import", {"jobs": jobs})
    assert await deeds(api) == ["job.create a", "job.create b", "job.apply 3 more jobs"]
    assert (await entries(api, subject="a"))[0]["after"]["schedule"]["cron"] == "@daily"


@pytest.mark.parametrize("nearest", [2, 5000])
async def test_entries_are_found_near_and_far(api, services, monkeypatch, nearest):
    monkeypatch.setattr(audit_store, "NEAREST", nearest)
    ada = Actor("7", Role.ADMIN, "ada@example.com")
    await services.audit.record(ada, "job.pause", "Send_Größe 100%")
    await services.audit.record_many(LOCAL_ADMIN, [Deed("queue.pause", f"q{n}") for n in range(5)])
    first = ["job.pause Send_Größe 100%"]
    for query in (
        {"q": "PAUSE größe"},
        {"q": "ada@example.com"},
        {"actor": "ada@example.com"},
        {"actor": "7", "action": "job"},
        {"subject": "Send_Größe 100%"},
        {"until": (await entries(api, subject="q0"))[0]["at"]},
    ):
        assert await deeds(api, **query) == first, query
    assert await deeds(api, q="ada queue") == await deeds(api, since="2999-01-01T00:00:00Z") == []

    page = await api.ok("GET", "audit", params={"action": "queue", "limit": 3})
    assert [entry["subject"] for entry in page["items"]] == ["q4", "q3", "q2"]
    rest = await deeds(api, action="queue", cursor=page["nextCursor"])
    assert rest == ["queue.pause q0", "queue.pause q1"]
    assert await api.refusal("GET", "audit?since=2030-01-01T00:00:00") == (422, "since")
