import asyncio
import json

import pytest

from taskflow.infrastructure.notation import JsonOrYaml
from taskflow.infrastructure.postgres.database import Database
from taskflow.infrastructure.postgres.gates import PostgresGates
from taskflow.infrastructure.postgres.schedule_store import PostgresScheduleStore
from tests.support.files import TASKQ, YAML

KEY = "whsec_c2VjcmV0LXNpZ25pbmcta2V5"
COMMAND = {"name": "backup", "handler": "command", "config": {"command": "true"}}
SIGNED = {
    "name": "signed",
    "handler": "http",
    "config": {"url": "https://example.com/", "signingSecret": [KEY, "${secret:next}"]},
    "callbacks": {"onSuccess": {"url": "https://example.com/done", "signingSecret": KEY}},
}


def noop(name, **fields):
    return {"name": name, "handler": "noop", **fields}


async def apply(api, *jobs, queues=(), **query):
    return await api.ok("POST", "import", {"jobs": jobs, "queues": queues}, params=query)


def actions(applied):
    return {item["name"]: item["action"] for item in applied["items"]}


async def test_a_file_applies_once_and_then_changes_nothing_at_all(api, services):
    first = await api.ok("POST", "import", content=YAML.encode())
    assert actions(first) == {"mail": "create", "café report": "create", "notify": "create"}
    job = await api.ok("GET", "jobs/café report")
    assert job["payload"] == {"account": 2**53 + 1, "country": "NO"}
    assert job["schedule"]["nextTickAt"] == "2030-02-01T05:00:00Z"

    revision = await services.job_store.revision()
    for file in (YAML, YAML.replace("06:00:00Z", "07:00:00+01:00")):
        again = await api.ok("POST", "import", content=file.encode())
        assert (again["created"], again["updated"], again["unchanged"]) == (0, 0, 3)
    assert await services.job_store.revision() == revision
    assert await api.ok("GET", "jobs/café report") == job


@pytest.mark.parametrize("form", ["yaml", "json"])
async def test_an_export_applies_on_an_empty_server(api, form):
    document = {
        "version": 1,
        "queues": [{"name": "default"}, {"name": "no", "template": "gzip {}", "paused": True}],
        "jobs": [
            noop("1e3", queue="no", priority=0, paused=True, payload=[10**30 + 1, "0755", {}]),
            COMMAND | {"schedule": {"everyMs": 60_000, "overlap": "queue", "paused": True}},
        ],
    }
    await api.ok("POST", "import", document)
    await api.ok("POST", "queues/default/commands", {"args": ["true"]})  # Makes a job of its own.
    api.event_hooks = {}  # They expect JSON.
    exported = await api.get("export", params={"format": form})
    assert exported.headers["content-type"] == f"application/{form}"
    assert JsonOrYaml().parse(exported.text) == document

    for path in ("jobs/1e3", "jobs/backup", "queues/no"):
        await api.ok("DELETE", path)
    assert (await api.ok("POST", "import", content=exported.content))["created"] == 3
    assert await api.ok("GET", "export") == document


async def test_a_dry_run_shows_the_difference_and_changes_nothing(api, services):
    await apply(api, noop("a", payload={"n": 1, "gone": None}, schedule={"cron": "@daily"}))
    before, revision = await api.ok("GET", "export"), await services.job_store.revision()
    edited = noop("a", payload={"n": True}, priority=3, schedule={"cron": "@hourly"})
    shown = await apply(api, edited, noop("b", queue="new"), dryRun=True)
    assert actions(shown) == {"new": "create", "a": "update", "b": "create"}
    assert [tuple(one.values()) for one in shown["items"][1]["differences"]] == [
        ("payload.n", 1, True),
        ("payload.gone", None, None),
        ("schedule.cron", "@daily", "@hourly"),
        ("priority", None, 3),
    ]
    assert (await api.ok("GET", "export"), await services.job_store.revision()) == (
        before,
        revision,
    )
    assert await apply(api, edited, noop("b", queue="new")) == shown | {"dryRun": False}
    assert (await api.ok("GET", "jobs/a"))["payload"]["n"] is True


async def test_an_entry_is_the_whole_job_and_other_jobs_are_left_alone(api):
    await apply(api, noop("a", priority=3, schedule={"cron": "@daily"}), noop("b"))
    await apply(api, noop("a"))
    assert (await api.ok("GET", "export"))["jobs"] == [noop("a"), noop("b")]


@pytest.mark.parametrize("dry_run", [False, True])
async def test_a_refusal_at_the_end_undoes_everything(api, dry_run):
    await apply(api, noop("busy"))
    await api.enqueue("busy")
    before = await api.ok("GET", "export")
    jobs = [noop("new", queue="q", schedule={"everyMs": 1000}), noop("busy", handler="echo")]
    refused = await api.post("import", json={"jobs": jobs}, params={"dryRun": dry_run})
    assert refused.status_code == 409
    assert refused.json()["detail"].startswith("the job 'busy': the handler cannot change")
    assert await api.ok("GET", "export") == before


@pytest.mark.parametrize(
    ("old", "new", "field", "line"),
    [
        ("Europe/Berlin", "Berlin", "jobs[0].schedule.timezone", 13),
        ("maxParallel", "maxParalel", "queues[0].maxParalel", 4),
        ("https://example", "example", "jobs[1].config.url", 19),
        ("name: notify", "name: café report", "jobs[1].name", 15),
        ("name: notify", "name: taskflow:x", "jobs[1].name", 15),
        ("version: 1", "version: 2", "version", 1),
    ],
)
async def test_a_mistake_is_named_by_field_and_line(api, old, new, field, line):
    problem = (await api.post("import", content=YAML.replace(old, new).encode())).json()
    assert (problem["status"] // 100, problem["field"]) == (4, field)
    assert problem["detail"].endswith(f"(line {line})")


async def test_a_pause_stands_until_the_file_says_otherwise(api):
    async def applied(priority, **paused):
        job = noop("a", priority=priority, schedule={"cron": f"{priority} * * * *", **paused})
        await apply(api, job | paused, queues=[{"name": "q", "maxParallel": priority, **paused}])
        job, queue = await api.ok("GET", "jobs/a"), await api.ok("GET", "queues/q")
        return {job["status"], job["schedule"]["status"], queue["status"]}

    assert await applied(1) == {"active"}
    export = await api.ok("GET", "export")
    for path in ("jobs/a", "jobs/a/schedule", "queues/q"):
        await api.ok("POST", f"{path}/pause")
    assert (await api.ok("POST", "import", export))["updated"] == 0
    assert await applied(2) == {"paused"}
    assert await applied(2, paused=False) == {"active"}
    assert await applied(2, paused=True) == {"paused"}


async def test_a_new_jobs_pause_and_limits_hold_from_the_start(api):
    in_turn = {"cron": "@yearly", "overlap": "queue"}
    await apply(api, noop("held", schedule=in_turn), startPaused=True)
    await apply(
        api,
        noop("limited", limits={"concurrency": 1}),
        noop("in turn", schedule=in_turn | {"paused": True}),
    )
    for name in ("held", "in turn"):
        assert (await api.ok("GET", f"jobs/{name}/schedule"))["nextTickAt"] is None
    for name in ("held", "limited", "in turn"):
        await api.enqueue(name)
        assert (await api.ok("GET", f"runs/{await api.enqueue(name)}"))["status"] == "waiting"
    assert (await api.ok("POST", "jobs/held/resume"))["schedule"]["nextTickAt"]


async def test_privilege_is_needed_for_what_changes_and_only_for_that(api):
    queue = {"name": "q", "template": "gzip {}"}
    await apply(api, COMMAND, queues=[queue])
    operator, viewer = (
        {"headers": await api.user("operator")},
        {"headers": await api.user("viewer")},
    )
    export = await api.ok("GET", "export", **operator)
    assert await api.refusal("GET", "export", **viewer) == (403, None)
    assert await api.refusal("POST", "import?dryRun=true", export, **viewer) == (403, None)

    for file in (
        {"jobs": [COMMAND | {"config": {"command": "false"}}]},
        {"jobs": [noop("backup")]},
        {"jobs": [noop("fine"), SIGNED]},
        {"queues": [{"name": "q"}]},
        TASKQ,
    ):
        assert await api.refusal("POST", "import", file, **operator) == (403, None)
    assert await api.ok("GET", "export") == export
    file = {"jobs": [COMMAND, noop("fine")], "queues": [queue]}
    assert (await api.ok("POST", "import", file, **operator))["created"] == 1


async def test_a_signing_secret_stays_on_its_server(api):
    await api.ok("PUT", "secrets/next", {"value": "whsec_bmV4dC1rZXk="})
    await apply(api, SIGNED)
    export = await api.ok("GET", "export")
    assert "whsec_" not in json.dumps(export)
    (job,) = export["jobs"]

    assert actions(await apply(api, job)) == {"signed": "unchanged"}
    await apply(api, job | {"priority": 1})
    stored = await api.ok("GET", "jobs/signed")
    assert (stored["config"], stored["callbacks"]) == (SIGNED["config"], SIGNED["callbacks"])
    bare = SIGNED | {"config": {"url": "https://example.com/"}, "callbacks": None}
    assert "whsec_" not in json.dumps(await apply(api, bare, dryRun=True))

    await api.ok("DELETE", "jobs/signed")
    notes = (await apply(api, job))["notes"]
    assert len(notes) == 2
    assert all("taskflow secrets set signing-" in note["message"] for note in notes)


async def test_a_taskq_export_applies_twice_and_keeps_a_queues_settings(api):
    await api.ok("POST", "queues", {"name": "shell", "maxParallel": 1})
    first = await api.ok("POST", "import", {"status": True, "data": TASKQ})
    assert actions(first) == dict.fromkeys(
        ["web-hooks", "idle", "ping", "ping-2", "clean"], "create"
    )
    assert set(actions(await api.ok("POST", "import", TASKQ)).values()) == {"unchanged"}
    assert (await api.ok("GET", "queues/shell"))["maxParallel"] == 1
    assert (await api.ok("GET", "jobs/ping"))["payload"] == {"order": 2**64 + 1}


async def test_a_schedule_that_is_already_over_is_noted(api):
    applied = await apply(api, noop("late", schedule={"startAt": "2020-01-01T00:00:00Z"}))
    assert applied["notes"] == [{"about": "late", "message": "its schedule has no tick to come"}]


async def test_one_file_applied_several_times_at_once_creates_each_job_once(api):
    jobs = [noop(f"job-{n}") for n in range(5)]
    results = await asyncio.gather(*(apply(api, *jobs) for _ in range(3)))
    assert sorted(result["created"] for result in results) == [0, 0, 5]


async def test_a_file_may_be_longer_than_a_page_and_larger_than_other_requests(api):
    api.event_hooks = {}  # Checking so long an answer against the schema is slow.
    jobs = [noop(f"job-{n:04}", payload="x" * 2200) for n in range(1001)]
    assert (await apply(api, *jobs))["created"] == 1001
    assert (await api.ok("GET", "export"))["jobs"] == jobs
    assert await api.refusal("POST", "import", content=b" " * (16 * 2**20 + 1)) == (413, "body")


async def test_more_jobs_take_no_more_statements_to_change(api, monkeypatch):
    statements = []
    for method in ("hot", "execute"):
        send = getattr(Database, method)

        def counted(*arguments, send=send):
            if asyncio.current_task() is test:
                statements.append(arguments)
            return send(*arguments)

        monkeypatch.setattr(Database, method, counted)

    async def cost(count, **fields):
        statements.clear()
        await apply(api, *(noop(f"{count}-{n}", **fields) for n in range(count)))
        return len(statements)

    test = asyncio.current_task()
    await apply(api, noop("first"))
    for fields in (
        {"schedule": {"cron": "@yearly"}},
        {"schedule": {"cron": "0 0 2 1 *", "overlap": "queue", "paused": True}},
        {"schedule": {"cron": "@yearly", "paused": False}, "paused": True, "priority": 1},
        {"paused": False},
    ):
        assert 0 < await cost(40, **fields) <= await cost(2, **fields)


async def test_each_job_of_a_file_gets_its_own_change(api):
    yearly = {"cron": "@yearly"}
    await apply(api, *(noop(name, schedule=yearly) for name in "abcd"), noop("e", paused=True))
    await apply(
        api,
        noop("a", paused=True, schedule=yearly),
        noop("b", schedule=yearly | {"paused": True}),
        noop("c", queue="new", payload=[10**30], schedule={"cron": "@monthly", "overlap": "queue"}),
        noop("d"),
        noop("e", paused=False, schedule=yearly),
    )
    jobs = [await api.ok("GET", f"jobs/{name}") for name in "abcde"]
    assert [job["status"] for job in jobs] == ["paused"] + ["active"] * 4
    ticking = [job["name"] for job in jobs if job["schedule"] and job["schedule"]["nextTickAt"]]
    assert ticking == ["c", "e"]
    assert (jobs[2]["queue"], jobs[2]["payload"], jobs[2]["oneAtATime"]) == ("new", [10**30], True)
    assert jobs[3]["schedule"] is None


async def test_schedules_are_locked_before_runs_as_a_tick_locks_them(api, monkeypatch):
    await apply(api, noop("a", schedule={"cron": "@yearly"}))
    order = []
    for store, method in ((PostgresScheduleStore, "lock"), (PostgresGates, "replace")):
        send = getattr(store, method)

        def noted(*arguments, send=send, store=store):
            order.append(store)
            return send(*arguments)

        monkeypatch.setattr(store, method, noted)
    limited = {"name": "default", "maxParallel": 2}
    await apply(api, noop("a", schedule={"cron": "@monthly"}), queues=[limited])
    assert order[:2] == [PostgresScheduleStore, PostgresGates]
