import pytest

from taskflow.domain.routes import route_of
from tests.support import by_hand
from tests.support.waiting import eventually


async def statuses(api, *runs):
    return [(await api.ok("GET", f"runs/{run}"))["status"] for run in runs]


async def test_a_queue_is_created_changed_and_removed(api):
    made = await api.ok("POST", "queues", {"name": "q", "maxParallel": 2, "template": "gzip {}"})
    assert (made["maxParallel"], made["status"], made["oldestWaitMs"]) == (2, "active", None)
    assert await api.refusal("POST", "queues", {"name": "q"}) == (409, None)

    changed = await api.ok("PATCH", "queues/q", {"maxParallel": None, "timeoutMs": 5})
    assert changed == made | {"maxParallel": None, "timeoutMs": 5}
    assert changed in (await api.ok("GET", "queues"))["items"]
    assert await api.refusal("PATCH", "queues/q", {"name": "r"}) == (422, "name")

    await api.ok("DELETE", "queues/q")
    for name in ("q", "a%00b"):
        assert await api.refusal("GET", f"queues/{name}") == (404, None)
    assert await api.refusal("DELETE", "queues/default") == (409, None)


async def test_bad_settings_are_refused_by_name(api):
    for field, value in [
        ("name", "a b"),
        ("maxParallel", 0),
        ("dir", "relative"),
        ("dir", "/a\0b"),
        ("output", "relative"),
        *(("template", text) for text in ("", "{} x", "a 'b", "a {...} {...}", "a x{...}", "a \0")),
        ("template", "curl ${secret:key} {}"),
    ]:
        assert await api.refusal("POST", "queues", {"name": "q", field: value}) == (422, field)
    assert await api.refusal("GET", "queues/q") == (404, None)


async def test_naming_a_queue_creates_it(api):
    await api.enqueue(await api.job(queue="by-job"), queue="by-run")
    await api.ok("POST", "queues/by-command/commands", {"args": ["true"]})
    names = {queue["name"] for queue in (await api.ok("GET", "queues"))["items"]}
    assert {"by-job", "by-run", "by-command"} <= names
    assert (await api.ok("POST", "queues", {"name": "by-job", "maxParallel": 1}))["maxParallel"]


async def test_a_paused_queue_holds_its_runs_and_counts_them(api):
    job = await api.job(queue="q")
    await api.ok("POST", "queues/q/pause")
    run, later = await api.enqueue(job), await api.enqueue(job, delayMs=3_600_000)
    queue = await api.ok("GET", "queues/q")
    assert queue["status"] == "paused"
    assert {s: n for s, n in queue["counts"].items() if n} == {"waiting": 1, "delayed": 1}
    assert queue["oldestWaitMs"] > 0

    await api.ok("POST", "queues/q/resume")

    async def is_released():
        return await statuses(api, run, later) == ["queued", "delayed"]

    await eventually(is_released)


async def test_clearing_spares_what_runs_and_removal_waits_for_it(api, services):
    job = await api.job()
    running, queued = [await api.enqueue(job, queue="q") for _ in range(2)]
    delayed, elsewhere = await api.enqueue(job, queue="q", delayMs=60_000), await api.enqueue(job)
    ticket = await by_hand.enlist(services)
    claims = await by_hand.claim(services, ticket, [int(running)], route_of("q", "noop", None))

    assert await api.ok("POST", "queues/q/clear") == {"count": 2}
    after = await statuses(api, running, queued, delayed, elsewhere)
    assert after == ["running", "cancelled", "cancelled", "queued"]
    assert await api.refusal("DELETE", "queues/q") == (409, None)
    await by_hand.settle(services, claims)
    await api.ok("DELETE", "queues/q")


@pytest.mark.parametrize(
    ("template", "values", "words"),
    [
        ("gzip -k {}", ["; rm x"], ["-k", "; rm x"]),
        (
            "tar {}.tgz {...} 'a b' {}",
            ["{}", "", "{...}", "z"],
            ["{}.tgz", "", "{...}", "a b", "z"],
        ),
        ("ls -l {...}", [], ["-l"]),
    ],
)
async def test_a_templates_value_stays_one_argument(api, template, values, words):
    await api.ok("POST", "queues", {"name": "q", "template": template})
    run = await api.ok("POST", "queues/q/commands", {"args": values})
    assert run["overrides"]["config"] == {"command": template.split()[0], "args": words}


async def test_a_bad_command_is_refused_when_sent_and_takes_its_batch_along(api):
    await api.ok("POST", "queues", {"name": "two", "template": "cp {} {}"})
    for queue, body, field in [
        ("two", {"args": ["a"]}, "args"),
        ("two", {"args": ["a", "b", "c"]}, "args"),
        ("two", {"args": ["a", "b"], "shell": True}, "shell"),
        ("plain", {"args": []}, "args"),
        ("plain", {"args": ["echo", "${secret:key}"]}, "args"),
        ("plain", {"args": ["echo", "a\0b"]}, "args[1]"),
        ("plain", {"args": ["env"], "env": {"A=B": "c"}}, "env"),
        ("plain", {"args": ["env"], "env": {"A": "b\0"}}, "env.A"),
        ("a b", {"args": ["true"]}, "queue"),
    ]:
        assert await api.refusal("POST", f"queues/{queue}/commands", body) == (422, field), body
    batch = {"runs": [{"args": ["a", "b"]}, {"args": ["a"]}]}
    assert await api.refusal("POST", "queues/two/commands/bulk", batch) == (422, "runs[1].args")
    assert await api.ids("runs") == []


async def test_a_key_makes_a_command_idempotent(api):
    key = {"headers": {"Idempotency-Key": "k"}}
    path = "queues/q/commands"
    first, again = [await api.ok("POST", path, {"args": ["true"]}, **key) for _ in range(2)]
    assert first["id"] == again["id"]
    assert (await api.post(path, json={"args": ["false"]}, **key)).is_client_error
    assert await api.ids("runs") == [first["id"]]


async def test_a_command_creates_a_removed_queue_again(api):
    await api.ok("POST", "queues/again/commands", {"args": ["true"]})
    await api.ok("POST", "queues/again/clear")
    assert (await api.request("DELETE", "queues/again")).is_success
    await api.ok("POST", "queues/again/commands", {"args": ["true"]})
    assert (await api.ok("GET", "queues/again"))["counts"]["queued"] == 1
