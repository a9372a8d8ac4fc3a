"""HTTP jobs, from the API through a real worker to a loopback server."""

import itertools
import threading
from datetime import UTC, datetime, timedelta

from tests.support.mock_http import Answer
from tests.support.waiting import PATIENCE, eventually


async def start(api, url, **fields):
    job = await api.job("http", config={"url": url}, retry={"delayMs": 1}, **fields)
    return await api.enqueue(job, payload={"order": 7})


async def test_each_attempt_keeps_its_answer(live_api, endpoint):
    url = endpoint.on("/", Answer(503, b"busy"), b"", Answer(200, b"thanks"))
    run = await live_api.finished(await start(live_api, url))
    assert (run["status"], run["result"]) == ("succeeded", {"status": 200})
    kept = [(attempt["httpStatus"], attempt["response"]) for attempt in run["attempts"]]
    assert kept == [(503, "busy"), (None, None), (200, "thanks")]
    assert all(attempt["durationMs"] > 0 for attempt in run["attempts"])
    assert [request.json() for request in endpoint.requests] == [{"order": 7}] * 3
    assert len({request.headers["webhook-id"] for request in endpoint.requests}) == 1


async def test_a_client_error_is_dead_lettered_at_once(live_api, endpoint):
    run = await live_api.finished(await start(live_api, endpoint.on("/", Answer(404))))
    assert (run["status"], run["error"]) == ("dead_lettered", "HTTP 404 Not Found")
    assert len(endpoint.requests) == 1


async def test_a_retry_after_of_ten_years_waits_an_hour(live_api, endpoint):
    url = endpoint.on("/", Answer(429, headers={"retry-after": "315360000"}))
    path = f"runs/{await start(live_api, url)}"

    async def retrying():
        run = await live_api.ok("GET", path)
        return run["status"] == "retrying" and run

    wait = datetime.fromisoformat((await eventually(retrying))["runAt"]) - datetime.now(UTC)
    assert timedelta(minutes=55) < wait <= timedelta(hours=1)
    await live_api.ok("POST", f"{path}/cancel")


async def test_an_endless_body_does_not_change_the_outcome(live_api, endpoint):
    url = endpoint.on("/", Answer(200, itertools.repeat(b"\0" * 65536)))
    run = await live_api.finished(await start(live_api, url))
    assert run["status"] == "succeeded"
    assert run["attempts"][0]["response"].endswith("[… cut]")


async def test_a_silent_endpoint_meets_the_timeout_or_a_cancel(live_api, endpoint):
    done = threading.Event()
    url = endpoint.on("/", lambda _: done.wait(PATIENCE) and b"")
    cancelled = await start(live_api, url)
    await endpoint.received()
    await live_api.ok("POST", f"runs/{cancelled}/cancel")
    assert (await live_api.finished(cancelled))["status"] == "cancelled"
    run = await live_api.finished(await start(live_api, url, timeoutMs=50))
    assert [attempt["outcome"] for attempt in run["attempts"]] == ["timed_out"] * 3
    done.set()


async def test_a_worker_refuses_loopback_unless_told_otherwise(api, fleet, endpoint):
    fleet.server()
    run = await api.finished(await start(api, endpoint.url))
    assert (run["status"], len(run["attempts"]), endpoint.connections) == ("dead_lettered", 1, 0)
    assert "TASKFLOW_HTTP_ALLOW" in run["error"]


def test_a_bad_entry_in_the_allow_list_stops_the_start(fleet):
    refused = fleet.cli("worker", http_allow="10.0.0.0/8, http://billing")
    assert refused.returncode != 0
    assert "TASKFLOW_HTTP_ALLOW: 'http://billing' is not" in refused.stderr


async def test_a_config_that_cannot_work_is_refused(api):
    for config, field in [
        ({}, "url"),
        ({"url": "example.com/hook"}, "url"),
        ({"url": "file:///etc/passwd"}, "url"),
        ({"url": "http://a", "method": "FETCH"}, "method"),
        ({"url": "http://a", "headers": {"X": "1\r\nY: 2"}}, "headers.X"),
        ({"url": "http://a", "headers": {"Content-Length": "1"}}, "headers"),
        ({"url": "http://a", "signingSecret": "not base64!"}, "signingSecret"),
        ({"url": "http://a", "retryOn": ["6xx"]}, "retryOn[0]"),
    ]:
        job = {"name": "hook", "handler": "http", "config": config}
        assert (await api.refusal("POST", "jobs", job))[1] == f"config.{field}"
