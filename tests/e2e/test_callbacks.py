import pytest
from standardwebhooks import Webhook

from tests.support.mock_http import Answer
from tests.support.waiting import eventually

OWN_KEY = "whsec_" + "QUJD" * 8


def all_events(endpoint):
    return {event: endpoint.on(f"/{event}") for event in ("onSuccess", "onDeadLetter", "onCancel")}


async def verified(api, request):
    secret = (await api.ok("GET", "config/signing-secret"))["signingSecret"]
    return Webhook(secret).verify(request.body, request.headers)


async def test_a_success_is_told_with_its_result(live_api, endpoint):
    job = await live_api.job("echo", callbacks=all_events(endpoint))
    run = await live_api.enqueue(job, payload={"n": 2**53 + 1, "text": "${secret:nothing}"})
    (request,) = await endpoint.received()
    body = await verified(live_api, request)
    assert request.target == "/onSuccess"
    assert (body["runId"], body["job"], body["status"]) == (run, job, "succeeded")
    assert body["result"] == {"n": 2**53 + 1, "text": "${secret:nothing}"}


async def test_a_dead_letter_is_told_once_with_its_error(live_api, endpoint):
    job = await live_api.job("fail", retry={"delayMs": 1}, callbacks=all_events(endpoint))
    await live_api.enqueue(job, payload={"message": "no luck"})
    (request,) = await endpoint.received()
    body = await verified(live_api, request)
    assert request.target == "/onDeadLetter"
    assert (body["status"], body["error"], body["attempt"]) == ("dead_lettered", "no luck", 3)


@pytest.mark.parametrize("status", ["delayed", "running"])
async def test_a_cancellation_is_told(live_api, endpoint, status):
    job = await live_api.job("slow", payload={"ms": 600_000}, callbacks=all_events(endpoint))
    run = await live_api.enqueue(job, delayMs=600_000 if status == "delayed" else 0)
    await eventually(lambda: live_api.ids("runs", job=job, status=status))
    await live_api.ok("POST", f"runs/{run}/cancel")
    (request,) = await endpoint.received()
    assert request.target == "/onCancel"
    assert (await verified(live_api, request))["runId"] == run


async def test_a_runs_own_endpoint_replaces_the_jobs_for_that_event(live_api, endpoint):
    job = await live_api.job(callbacks=all_events(endpoint))
    own = {"url": endpoint.on("/own"), "headers": {"X-Team": "a"}, "signingSecret": OWN_KEY}
    await live_api.enqueue(job, callbacks={"onSuccess": own})
    await endpoint.received()
    await live_api.enqueue(job, callbacks={"onCancel": own})
    first, second = await endpoint.received(2)
    assert (first.target, first.headers["x-team"], second.target) == ("/own", "a", "/onSuccess")
    assert Webhook(OWN_KEY).verify(first.body, first.headers)["type"] == "run.succeeded"


async def test_a_delivery_is_a_run_that_is_retried_and_can_be_replayed(live_api, endpoint):
    url = endpoint.on("/", Answer(503), Answer(404), Answer())
    await live_api.enqueue(await live_api.job(callbacks={"onSuccess": url}))
    delivery = (await endpoint.received())[0].headers["taskflow-run-id"]
    assert (await live_api.finished(delivery))["status"] == "dead_lettered"
    await live_api.ok("POST", f"runs/{delivery}/retry")
    run = await live_api.finished(delivery)
    assert [attempt["httpStatus"] for attempt in run["attempts"]] == [503, 404, 200]
    assert delivery in await live_api.ids("runs", job="taskflow:callbacks")
    assert len({(sent.headers["webhook-id"], sent.body) for sent in endpoint.requests}) == 1


async def test_a_default_callback_hears_every_job_but_no_delivery(api, fleet, endpoint):
    await api.ok("PATCH", "config", {"callbacks": all_events(endpoint)})
    endpoint.on("/onDeadLetter", Answer(400))
    fleet.server(http_allow="127.0.0.1")
    for handler in "noop", "fail":
        await api.finished(await api.enqueue(await api.job(handler), maxAttempts=1))
    deliveries = await api.ids("runs", job="taskflow:callbacks")
    statuses = [(await api.finished(run))["status"] for run in deliveries]
    assert statuses == ["dead_lettered", "succeeded"]
    # A callback commits with its outcome, so a third would be here by now.
    assert await api.ids("runs", job="taskflow:callbacks") == deliveries
