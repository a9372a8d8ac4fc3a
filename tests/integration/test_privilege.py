"""To choose a command or to use a secret is to be admin, by whichever door."""

import pytest

from taskflow.domain.attempts import Outcome
from taskflow.domain.secrets import HIDDEN
from tests.support import by_hand

URL = "https://example.com/hook"
REFERENCE = "${secret:key}"
COMMAND = {"handler": "command", "config": {"command": "true", "env": {"TOKEN": "s3cret"}}}
SECRET_CALLBACKS = {"onSuccess": {"url": URL, "headers": {"X-Key": REFERENCE}}}
PRIVILEGED = [
    COMMAND,
    {"handler": "http", "config": {"url": f"{URL}?key={REFERENCE}"}},
    {"handler": "http", "config": {"url": URL, "headers": {"X-Key": REFERENCE}}},
    {"handler": "http", "config": {"url": URL, "signingSecret": REFERENCE}},
    {"handler": "noop", "callbacks": SECRET_CALLBACKS},
]


async def signed_in(api, role):
    headers = await api.user(role)
    return lambda method, path, body=None: api.request(method, path, json=body, headers=headers)


@pytest.fixture
async def operator(api):
    """Returns whether a request is allowed. One that fails in another way fails the test."""
    send = await signed_in(api, "operator")

    async def may(*request):
        response = await send(*request)
        assert response.is_success or response.status_code == 403, response.text
        return response.is_success

    return may


async def test_only_an_admin_defines_a_job_with_a_command_or_a_secret(api, operator):
    assert await operator("POST", "jobs", {"name": "plain", "handler": "noop"})
    for definition in PRIVILEGED:
        assert not await operator("POST", "jobs", {"name": "new", **definition})
        assert not await operator("PATCH", "jobs/plain", definition)
        job = await api.job(**definition)
        disarmed = {"handler": "noop", "config": None, "callbacks": None}
        for patch in ({"payload": 1}, {"queue": "other"}, disarmed):
            assert not await operator("PATCH", f"jobs/{job}", patch)
        assert not await operator("DELETE", f"jobs/{job}")


async def test_an_operator_triggers_such_a_job_but_cannot_move_it(api, operator):
    for definition in PRIVILEGED:
        job = await api.job(**definition)
        assert await operator("POST", f"jobs/{job}/runs", {"payload": {"command": "id"}})
        for move in ({"queue": "other"}, {"host": "other"}):
            assert not await operator("POST", f"jobs/{job}/runs", move)
            assert not await operator("POST", f"jobs/{job}/runs/bulk", {"runs": [{}, move]})
        assert await operator("POST", f"jobs/{job}/pause")
    for run in await api.ids("runs"):
        assert not (await api.ok("GET", f"runs/{run}"))["overrides"].get("config")


@pytest.mark.parametrize("move", [{"queue": "other"}, {"host": "other"}])
@pytest.mark.parametrize("definition", [COMMAND, {"callbacks": SECRET_CALLBACKS}])
async def test_a_run_that_was_moved_before_its_job_needed_an_admin_is_retried_only_by_one(
    api, operator, move, definition
):
    job = await api.job()
    usual, moved = await api.enqueue(job), await api.enqueue(job, **move)
    workflow = await api.ok("POST", "workflows", {"name": "w", "steps": [{"job": job, **move}]})
    await api.ok("POST", "runs/cancel", {"job": job})
    await api.ok("PATCH", f"jobs/{job}", definition)

    assert not await operator("POST", f"runs/{moved}/retry")
    assert await operator("POST", "runs/retry", {"job": job})
    retry = f"workflows/{workflow['id']}/retry"
    assert await api.refusal("POST", retry, headers=await api.key("operator")) == (409, None)
    assert await api.ids("runs", status="retrying") == [usual]

    await api.ok("POST", f"runs/{moved}/retry")
    await api.ok("POST", retry)
    assert await api.ids("runs", status="cancelled") == []


async def test_an_operator_repeats_a_command_just_as_an_admin_sent_it(api, operator):
    run = await api.ok("POST", "queues/q/commands", {"args": ["true"], "host": "other"})
    await api.ok("POST", f"runs/{run['id']}/cancel")
    assert await operator("POST", f"runs/{run['id']}/retry")
    assert (await api.ok("GET", f"runs/{run['id']}"))["overrides"] == run["overrides"]


async def test_secrets_reach_callbacks_and_defaults_only_through_an_admin(api, operator):
    path = f"jobs/{await api.job()}/runs"
    assert await operator("POST", path, {"callbacks": {"onSuccess": URL}})
    for callbacks in (SECRET_CALLBACKS, {"onCancel": f"{URL}/{REFERENCE}"}):
        assert not await operator("POST", path, {"callbacks": callbacks})
        assert not await operator("PATCH", "config", {"callbacks": callbacks})
    assert not await operator("PUT", "secrets/key", {"value": "mine"})


async def test_only_an_admin_sets_a_queues_template_directory_or_output(api, operator):
    assert await operator("POST", "queues", {"name": "plain", "maxParallel": 1})
    for field, value in {"template": "gzip {}", "dir": "/srv", "output": "-"}.items():
        assert not await operator("POST", "queues", {"name": field, field: value})
        assert not await operator("PATCH", "queues/plain", {field: value})
        await api.ok("POST", "queues", {"name": field, field: value})
        assert not await operator("PATCH", f"queues/{field}", {field: None})
        assert not await operator("DELETE", f"queues/{field}")
        assert await operator("PATCH", f"queues/{field}", {"maxParallel": 2})
        for action in ("pause", "resume", "clear"):
            assert await operator("POST", f"queues/{field}/{action}")
        assert (await api.ok("GET", f"queues/{field}"))[field] == value
    assert await operator("DELETE", "queues/plain")


async def test_an_operator_sends_only_plain_values_and_only_to_a_template(api, operator):
    await api.ok("POST", "queues", {"name": "zip", "template": "gzip {...}"})
    assert await operator("POST", "queues/zip/commands", {"args": ["a-b", "; rm x"]})
    for body in [
        {"args": ["a", "--force"]},
        {"env": {"LD_PRELOAD": "x"}},
        {"dir": "/"},
        {"callerDir": "/"},
        {"stdin": "x"},
        {"host": "other"},
        {"callbacks": SECRET_CALLBACKS},
    ]:
        assert not await operator("POST", "queues/zip/commands", body), body
        assert not await operator("POST", "queues/zip/commands/bulk", {"runs": [{}, body]}), body

    assert not await operator("POST", "queues/new/commands", {"args": ["true"]})
    assert await api.refusal("GET", "queues/new") == (404, None)
    await api.ok("PATCH", "queues/zip", {"template": None})
    assert not await operator("POST", "queues/zip/commands", {"args": ["true"]})
    assert len(await api.ids("runs")) == 1


async def test_a_sent_command_cannot_be_changed_by_a_retry_or_through_its_job(api):
    run = await api.ok("POST", "queues/q/commands", {"args": ["true"]})
    await api.ok("POST", f"runs/{run['id']}/cancel")
    other = {"payload": {"args": ["id"]}}
    assert await api.refusal("POST", f"runs/{run['id']}/retry", other) == (422, "payload")
    for method, path, body in [("POST", "/runs", other), ("PATCH", "", COMMAND)]:
        assert (await api.request(method, f"jobs/{run['jobId']}{path}", json=body)).is_client_error
    retried = await api.ok("POST", f"runs/{run['id']}/retry")
    assert retried["overrides"] == run["overrides"]


async def test_a_viewer_sends_nothing_and_sees_no_environment_or_header_value(api):
    viewer = await signed_in(api, "viewer")
    callbacks = {"onSuccess": {"url": URL, "headers": {"X-Key": "s3cret"}}}
    job = await api.job(**COMMAND, callbacks=callbacks)
    await api.ok("PATCH", "config", {"callbacks": callbacks})
    await api.ok("POST", "queues", {"name": "zip", "template": "gzip {...}"})
    body = {"env": {"TOKEN": "s3cret"}, "callbacks": callbacks}
    run = await api.ok("POST", "queues/zip/commands", body)

    for path in ("jobs", f"jobs/{job}", "config", f"runs/{run['id']}"):
        assert "s3cret" in (await api.get(path)).text
        text = (await viewer("GET", path)).text
        assert HIDDEN in text
        assert "s3cret" not in text
    assert (await viewer("POST", "queues/zip/commands", {})).status_code == 403


async def test_an_operators_retry_takes_along_the_steps_that_an_admin_placed(api, services):
    first = await api.job(retry={"maxAttempts": 1})
    placed = await api.job("command", config={"command": "true"})
    steps = [{"name": "a", "job": first}, {"job": placed, "after": ["a"], "host": "db1"}]
    workflow = await api.ok("POST", "workflows", {"name": "w", "steps": steps})
    failed, skipped = (int(step["runId"]) for step in workflow["steps"])
    claims = await by_hand.claim(services, await by_hand.enlist(services), [failed])
    await by_hand.settle(services, claims, Outcome.FAILED)
    assert await by_hand.status(services, skipped) == "cancelled"

    await api.ok("POST", f"runs/{failed}/retry", headers=await api.key("operator"))

    assert await by_hand.status(services, skipped) == "waiting"
