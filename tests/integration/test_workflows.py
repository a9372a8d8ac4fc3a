"""Workflows, one outcome at a time: what is released, what is skipped, and what a retry resumes."""

import asyncio

import pytest

from taskflow.domain.attempts import Outcome
from tests.support import by_hand


def step(name, *after, **fields):
    return {"name": name, "job": "job", "after": after, **fields}


class Flow:
    def __init__(self, api, services, ticket):
        self.api, self.services, self.ticket = api, services, ticket

    async def submit(self, *steps):
        made = await self.api.ok("POST", "workflows", {"name": "flow", "steps": steps})
        self.path = f"workflows/{made['id']}"
        self.runs = {
            each["name"]: await self.api.ids(f"{self.path}/steps/{each['name']}/results")
            for each in made["steps"]
        }

    async def state(self):
        """The workflow's status, then each step's."""
        await self.services.backlog.release_due(100)
        found = await self.api.ok("GET", self.path)
        return " ".join([f"{found['status']}:", *(each["status"] for each in found["steps"])])

    async def start(self, name, places=slice(None)):
        await self.services.backlog.release_due(100)
        return await by_hand.claim(self.services, self.ticket, [*map(int, self.runs[name][places])])

    async def finish(self, name, places=slice(None), outcome=Outcome.SUCCEEDED):
        claims = await self.start(name, places)
        assert claims
        await by_hand.settle(self.services, claims, outcome)

    async def fail(self, name, places=slice(None)):
        await self.finish(name, places, Outcome.FAILED)

    def run(self, name):
        return f"runs/{self.runs[name][0]}"


@pytest.fixture
async def flow(api, services):
    await by_hand.define(services, retry={"maxAttempts": 1})
    return Flow(api, services, await by_hand.enlist(services))


async def test_a_step_waits_for_every_run_of_every_parent(flow, services):
    await flow.submit(step("end", "a", "many"), step("a"), step("many", payloads=[1, 2, 3]))
    await flow.finish("a")
    await flow.finish("many", slice(1))
    assert await flow.start("end") == []
    count, oldest = await services.workflows.unmet_parents(flow.runs["end"][0], 1)
    assert (count, [run.id for run in oldest]) == (2, [flow.runs["many"][1]])
    await flow.finish("many", slice(1, 3))
    assert await flow.state() == "running: succeeded succeeded queued"
    await flow.finish("end")
    assert await flow.state() == "succeeded: succeeded succeeded succeeded"
    assert await flow.api.refusal("POST", f"{flow.path}/cancel") == (409, None)
    assert await flow.api.refusal("POST", f"{flow.path}/retry") == (409, None)


async def test_parents_that_settle_together_release_their_child(flow, services):
    for _ in range(5):
        await flow.submit(*map(step, "abcd"), step("end", *"abcd"))
        claims = [await flow.start(name) for name in "abcd"]
        await asyncio.gather(*(by_hand.settle(services, each) for each in claims * 2))
        assert await flow.state() == "running: succeeded succeeded succeeded succeeded queued"


async def test_a_failure_skips_what_needs_it_and_its_retry_resumes_that(flow, api):
    await flow.submit(
        step("a"), step("b", "a", payloads=[1, 2]), step("c", "b"), step("d", "c", when="finished")
    )
    await flow.fail("a")
    assert await flow.state() == "running: failed skipped skipped queued"
    assert (await api.ok("GET", flow.run("c")))["error"] == "skipped: step b did not succeed"
    await flow.finish("d")
    assert await api.refusal("POST", f"{flow.run('c')}/retry") == (409, None)
    assert await flow.state() == "failed: failed skipped skipped succeeded"

    await api.ok("POST", f"{flow.run('a')}/retry", {"payload": "mended"})
    await api.ok("POST", f"{flow.run('d')}/retry")
    assert await flow.state() == "running: queued waiting waiting waiting"
    assert (await api.ok("GET", flow.run("b")))["payload"] == 1
    for name in "abcd":
        await flow.finish(name)
    assert await flow.state() == "succeeded: succeeded succeeded succeeded succeeded"


async def test_cancel_covers_every_step_and_retry_keeps_what_succeeded(flow, api, services):
    await flow.submit(step("a"), step("b", "a"), step("c", "b"), step("d", "c", when="finished"))
    await flow.finish("a")
    running = await flow.start("b")
    await api.ok("POST", f"{flow.path}/cancel")
    assert await flow.state() == "running: succeeded running cancelled cancelled"
    await by_hand.settle(services, running, Outcome.CANCELLED)
    assert await flow.state() == "cancelled: succeeded cancelled cancelled cancelled"
    assert len(await api.ids("workflows", status="cancelled")) == 1
    await api.ok("POST", f"{flow.path}/retry")
    assert await flow.state() == "running: succeeded queued waiting waiting"


async def test_purging_a_dead_letter_or_removing_a_job_strands_nothing(flow, api):
    other = await api.job()
    await flow.submit(
        step("a", payloads=[1, 2]), step("b", "a", job=other), step("c", "a", "b", when="finished")
    )
    await flow.fail("a", slice(1))
    await api.ok("POST", "dlq/purge", {"all": True})
    await api.ok("DELETE", f"jobs/{other}")
    await flow.finish("a", slice(1, 2))
    assert await flow.state() == "running: failed cancelled queued"
    parents = (await api.ok("GET", f"{flow.run('c')}/parents"))["items"]
    assert [each["status"] for each in parents] == ["dead_lettered", "succeeded", "cancelled"]
    assert await api.ids(f"{flow.path}/steps/a/results", unsuccessful=True) == flow.runs["a"][:1]
    assert await api.refusal("POST", f"{flow.path}/retry") == (409, None)


async def test_a_released_step_meets_its_delay_its_expiry_and_a_pause(flow, api):
    other = await api.job()
    await flow.submit(
        step("a"), step("b", "a", delayMs=60_000, expiresInMs=1000), step("c", "a", job=other)
    )
    await api.ok("POST", f"jobs/{other}/pause")
    assert (await api.ok("GET", flow.run("b")))["expiresAt"] is None
    await flow.finish("a")
    assert await flow.state() == "running: succeeded delayed waiting"
    delayed = await api.ok("GET", flow.run("b"))
    assert delayed["expiresAt"] > delayed["runAt"]
    await api.ok("POST", f"jobs/{other}/resume")
    assert await flow.state() == "running: succeeded delayed queued"


async def test_a_skipped_run_calls_back(flow, api):
    await flow.submit(step("a"), step("b", "a", callbacks={"onCancel": "http://127.0.0.1/never"}))
    await flow.fail("a")
    newest = (await api.ok("GET", "runs"))["items"][0]
    assert newest["title"] == f"run {flow.runs['b'][0]}: cancelled"


async def test_an_empty_batch_has_succeeded(flow):
    await flow.submit(step("none", payloads=[]), step("end", "none"))
    assert await flow.state() == "running: succeeded queued"
    await flow.submit(step("none", payloads=[]))
    assert await flow.state() == "succeeded: succeeded"


async def test_parents_are_paged_across_steps(flow, api):
    await flow.submit(step("a", payloads=[1] * 3), step("b", payloads=[1] * 2), step("c", "b", "a"))
    seen, query = [], {"limit": 2}
    while query.get("cursor", True):
        page = await api.ok("GET", f"{flow.run('c')}/parents", params=query)
        seen += [f"{each['step']}{each['index']}" for each in page["items"]]
        query["cursor"] = page["nextCursor"]
    assert seen == ["b0", "b1", "a0", "a1", "a2"]
    assert await api.refusal("GET", f"{flow.run('c')}/parents?step=c") == (404, None)


async def test_a_bad_workflow_is_refused_whole(flow, api):
    for steps, field in [
        ([], "steps"),
        ([step("b", "c"), step("c", "b")], "steps"),
        ([step("b", "b")], "steps"),
        ([step("b", "nobody")], "steps[1].after"),
        ([step("a")], "steps[1].name"),
        ([step("b", job="missing")], "steps[1].job"),
        ([step("b", uniqueKey="k")], "steps[1].uniqueKey"),
        ([step("b", debounceMs=1000)], "steps[1].debounceMs"),
        ([step("b", "a", payloads=[])], "steps[1].payloads"),
        ([step("b", payloads=[1, {"x": "\0"}])], "steps[1].payloads[1].x"),
    ]:
        body = {"name": "bad", "steps": steps and [step("a"), *steps]}
        status, named = await api.refusal("POST", "workflows", body)
        assert (status, named) == (422, field)
    huge = {"name": "big", "steps": [step("a", payloads=[0] * 200_001)]}
    assert await api.refusal("POST", "workflows", huge) == (413, "steps[0]")

    operator = await api.user("operator")
    command = await api.job("command", config={"command": "true"})
    moved = {"name": "moved", "steps": [step("a"), step("b", job=command, host="elsewhere")]}
    assert await api.refusal("POST", "workflows", moved, headers=operator) == (403, None)
    assert await api.ids("runs") == await api.ids("workflows") == []


async def test_an_idempotency_key_makes_one_workflow(flow, api):
    body, key = {"name": "once", "steps": [step("a")]}, {"Idempotency-Key": "k"}
    made = await asyncio.gather(*(api.ok("POST", "workflows", body, headers=key) for _ in range(6)))
    assert len({each["id"] for each in made}) == len(await api.ids("runs")) == 1
    other = body | {"steps": [step("b")]}
    assert await api.refusal("POST", "workflows", other, headers=key) == (422, "Idempotency-Key")


async def test_a_waiting_step_says_how_many_runs_it_waits_for(flow, api):
    await flow.submit(step("a", payloads=[1] * 37), step("b", "a"))

    async def awaited():
        reasons = (await api.ok("GET", f"{flow.run('b')}/why"))["reasons"]
        return [reason for reason in reasons if reason["kind"] == "waiting_for_steps"]

    await flow.finish("a", slice(2))
    [reason] = await awaited()
    assert (reason["count"], reason["runs"]) == (35, flow.runs["a"][2:7])
    assert reason["message"].startswith("It waits for 35 runs of earlier steps: job (run ")
    await flow.finish("a", slice(2, None))
    assert await awaited() == []


async def test_an_expired_step_has_finished_without_success(flow, services):
    past = "2020-01-01T00:00:00Z"
    await flow.submit(
        step("a"),
        step("late", "a", expiresAt=past),
        step("b", "late"),
        step("c", "a", "b", when="finished"),
    )
    await services.intervening.expire()
    assert await flow.state() == "running: queued cancelled skipped waiting"
    await flow.finish("a")
    await flow.finish("c")
    assert await flow.state() == "cancelled: succeeded cancelled skipped succeeded"
    await flow.api.ok("POST", f"{flow.path}/retry")
    await flow.finish("late")
    assert await flow.state() == "running: succeeded succeeded queued succeeded"
