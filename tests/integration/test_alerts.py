"""Rules are checked by hand here, and messages are read from the runs that would send them."""

import asyncio
import json
from datetime import timedelta

import pytest

from taskflow.bootstrap.alerts import build_watching
from taskflow.domain.attempts import Outcome
from taskflow.domain.errors import Unavailable
from taskflow.domain.routes import route_of
from taskflow.domain.workers import WorkerProfile
from taskflow.runtime.dead_letters import DeadLetterConsumer
from tests.support.by_hand import claim, define, enlist, enqueue, settle
from tests.support.ticks import let_pass

HOOK = {"channel": "webhook", "to": "http://127.0.0.1/hook"}
ONCE = {"maxAttempts": 1}


class Watch:
    def __init__(self, services, api, sql):
        self.services, self.api, self.sql = services, api, sql
        self.watching = build_watching(services)
        self._last_run = 0

    async def rule(self, condition, name="rule", recipients=(HOOK,), **fields):
        definition = {"name": name, "condition": condition, "recipients": recipients, **fields}
        return await self.api.ok("POST", "alerts/rules", definition)

    async def finish(self, ids, outcome=Outcome.FAILED, **route):
        claims = await claim(self.services, await enlist(self.services), ids, **route)
        await settle(self.services, claims, outcome)
        return ids

    async def kill(self, count=1, job="job"):
        await self.watching.take_in(await self.finish(await enqueue(self.services, count, job)))

    async def messages(self, **later):
        """What four processes newly send between them, after this much time."""
        await self.sql.execute(
            "UPDATE taskflow.incidents SET last_seen_at = last_seen_at - $1::interval",
            timedelta(**later),
        )
        await self.sql.execute("UPDATE taskflow.alert_rules SET due_at = now()")
        await asyncio.gather(*(self._check_all() for _ in range(4)))
        rows = await self.sql.fetch(
            "SELECT id, payload FROM taskflow.runs WHERE trigger = 'alert' AND id > $1 ORDER BY id",
            self._last_run,
        )
        self.runs = [row["id"] for row in rows]
        self._last_run = max(self.runs, default=self._last_run)
        return [json.loads(row["payload"]) for row in rows]

    async def titles(self, **later):
        return [message["title"] for message in await self.messages(**later)]

    async def _check_all(self):
        while await self.watching.check_next() == 0:
            pass


@pytest.fixture
def watch(services, api, sql):
    return Watch(services, api, sql)


async def test_a_burst_gives_one_alert_and_one_recovery_even_if_it_is_purged(watch, services, api):
    await define(services, retry=ONCE)
    await watch.rule("dead_letters")
    await watch.kill(3)
    await api.ok("POST", "dlq/purge", {"all": True})
    assert await watch.titles() == ["[FIRING] rule - job: 3 dead letters"]
    await watch.kill(2)
    assert await watch.titles(minutes=4) == []
    assert await watch.titles(minutes=4) == []
    assert (await api.ok("GET", "alerts/rules/rule"))["firing"] == 1
    assert await watch.titles(minutes=2) == ["[RESOLVED] rule - job: 5 dead letters"]
    assert await watch.titles(minutes=60) == []
    assert await api.ids("alerts", status="firing") == []
    await watch.kill()
    assert await watch.titles() == ["[FIRING] rule - job: 1 dead letter"]


async def test_jobs_that_fail_together_share_a_message_and_filters_apply(watch, services, api):
    for job in ("a", "b"):
        await define(services, job, retry=ONCE)
    await watch.rule("dead_letters", "all")
    await watch.rule("dead_letters", "one", job="a")
    await watch.rule("dead_letters", "elsewhere", queue="mail")
    await watch.rule("dead_letters", "paused", paused=True)
    await api.ok("PATCH", "jobs/a", {"name": "renamed"})
    await watch.kill(1, "renamed")
    await watch.kill(2, "b")
    assert sorted(await watch.titles()) == [
        "[FIRING] all - b: 2 dead letters, and 1 more",
        "[FIRING] one - renamed: 1 dead letter",
    ]


async def test_a_death_is_not_handled_unless_its_alert_is_kept(watch, services, sql, monkeypatch):
    await define(services, retry=ONCE)
    await watch.rule("dead_letters")
    ids = await watch.finish(await enqueue(services))

    async def outage(*_):
        raise Unavailable("Postgres is away")

    with monkeypatch.context() as patched:
        patched.setattr(watch.watching._evidence, "record", outage)
        with pytest.raises(Unavailable):
            await watch.watching.take_in(ids)
    # A consumer with no inbox, as when Redis is down.
    await sql.execute("UPDATE taskflow.finished_runs SET finished_at = now() - interval '6 s'")
    await DeadLetterConsumer(watch.watching, services.dead_letters, lambda *_: None).repair()
    assert await watch.titles() == ["[FIRING] rule - job: 1 dead letter"]


async def test_a_delivery_that_waits_or_fails_raises_no_alert(watch, services, api, sql):
    await watch.rule("dead_letters")
    await watch.rule("queue_wait", "slow", afterMs=1000)
    [delivery] = (await api.ok("POST", "alerts/rules/rule/test?waitMs=0"))["deliveries"]
    assert delivery["status"] == "queued"
    await sql.execute("UPDATE taskflow.runs SET ready_at = now() - interval '1 h'")
    await watch.messages()
    ids = await watch.finish([int(delivery["runId"])], route=route_of("taskflow", "http", None))
    assert await watch.watching.take_in(ids)
    assert await watch.titles() == []
    assert await api.ids("alerts") == []


async def test_missed_ticks(watch, services, api, sql):
    await define(services)
    await api.ok("PUT", "jobs/job/schedule", {"everyMs": 60_000})
    await watch.rule("missed_ticks")
    await let_pass(sql, seconds=250)
    await services.ticking.fire_due()
    assert await watch.titles() == ["[FIRING] rule - job: 3 missed ticks"]
    assert await watch.titles(minutes=6) == ["[RESOLVED] rule - job: 3 missed ticks"]


async def test_a_schedule_fires_from_its_deadline_until_a_success(watch, services, api, sql):
    await define(services, retry=ONCE)
    await api.ok("PUT", "jobs/job/schedule", {"everyMs": 3_600_000})
    await watch.rule("no_success", afterMs=600_000)
    await let_pass(sql, minutes=61)
    await services.ticking.fire_due()
    await watch.finish([int(run) for run in await api.ids("runs")])
    assert await watch.titles() == []
    await let_pass(sql, minutes=10)
    assert await watch.titles() == ["[FIRING] rule - job: no success by its deadline"]
    await let_pass(sql, minutes=30)
    await sql.execute("UPDATE taskflow.ticks SET recorded_at = at")
    assert await watch.titles(minutes=30) == []
    await watch.finish(await enqueue(services), Outcome.SUCCEEDED)
    assert await watch.titles() == ["[RESOLVED] rule - job: no success by its deadline"]
    await sql.execute("DELETE FROM taskflow.finished_runs")
    assert await watch.titles() == []


@pytest.mark.parametrize("hours", [1, 72])
@pytest.mark.parametrize("outcome", [Outcome.SUCCEEDED, Outcome.FAILED])
async def test_a_schedule_is_judged_alike_once_its_runs_are_gone(
    watch, services, api, sql, hours, outcome
):
    await define(services, retry=ONCE)
    await api.ok("PUT", "jobs/job/schedule", {"everyMs": 360_000_000})
    await watch.rule("no_success", afterMs=hours * 3_600_000)
    await let_pass(sql, hours=100, seconds=1)
    await services.ticking.fire_due()
    await watch.finish([int(run) for run in await api.ids("runs")], outcome)
    await sql.execute("DELETE FROM taskflow.finished_runs")
    await let_pass(sql, hours=hours)
    await sql.execute(
        "UPDATE taskflow.counter_deltas SET at = at - $1::interval", timedelta(hours=hours)
    )
    await services.counters.fold()
    await services.counters.prune()
    assert len(await watch.titles()) == (outcome is Outcome.FAILED)


async def test_a_lost_worker_fires_until_another_serves_its_queues(watch, services, sql):
    async def start(name, *queues):
        profile = WorkerProfile(
            name=name, host="h", pid=1, queues=list(queues), concurrency=1, lease_ms=60_000
        )
        return await services.workers.register(profile)

    async def lose(worker):
        await sql.execute("UPDATE taskflow.workers SET status = 'lost' WHERE id = $1", worker)

    await watch.rule("lost_worker")
    await lose(await start("first", "mail"))
    assert await watch.titles() == ["[FIRING] rule - first: worker lost"]
    other = await start("other", "video")
    assert await watch.titles() == []
    await start("heir", "mail")
    assert await watch.titles() == ["[RESOLVED] rule - first: worker lost"]

    await lose(other)
    await start("quick heir")
    assert await watch.titles() == ["[FIRING] rule - other: worker lost"]
    assert await watch.titles() == ["[RESOLVED] rule - other: worker lost"]
    assert await watch.titles() == []


async def test_a_queue_fires_while_its_oldest_run_waits_too_long(watch, services, sql):
    await define(services)
    await watch.rule("queue_wait", afterMs=600_000)
    ids = await enqueue(services)
    assert await watch.titles() == []
    await sql.execute("UPDATE taskflow.runs SET ready_at = now() - interval '11 min'")
    assert await watch.titles() == ["[FIRING] rule - default: runs wait too long"]
    assert await watch.titles(minutes=5) == []
    await watch.finish(ids, Outcome.SUCCEEDED)
    assert await watch.titles() == []
    assert await watch.titles(minutes=2) == ["[RESOLVED] rule - default: runs wait too long"]


async def test_only_a_change_to_what_a_rule_watches_ends_its_incidents(watch, services, api):
    await define(services, retry=ONCE)
    await watch.rule("dead_letters")
    for method, body in (("PATCH", {"job": "job"}), ("DELETE", None)):
        await watch.kill()
        assert len(await watch.titles()) == 1
        await api.ok("PATCH", "alerts/rules/rule", {"quietMs": 600_000})
        assert await watch.titles() == []
        await api.ok(method, "alerts/rules/rule", body)
        [message] = await watch.messages()
        assert (message["type"], "may go on" in message["text"]) == ("alert.resolved", True)


async def test_slack_gets_text_and_its_url_is_for_admins(watch, services, api):
    job = "<!channel> *&*"
    await define(services, job, retry=ONCE)
    await watch.rule("dead_letters", recipients=[{"channel": "slack", "to": HOOK["to"]}])
    await watch.kill(job=job)
    [message] = await watch.messages()
    assert message["text"].startswith("[FIRING] rule - &lt;!channel&gt; *&amp;*: 1 dead letter\n")
    assert (message["mrkdwn"], "<" in message["text"]) == (False, False)

    operator = await api.user("operator")
    run = f"runs/{watch.runs[0]}"
    assert HOOK["to"] in (await api.get(run)).text
    for method, path in (("GET", run), ("POST", f"{run}/cancel"), ("POST", f"{run}/retry")):
        assert HOOK["to"] not in str(await api.ok(method, path, headers=operator))


async def test_bad_rules_are_refused_by_field(watch, api):
    await watch.rule("dead_letters")
    good = {"name": "new", "condition": "dead_letters", "recipients": [HOOK]}
    for field, change in [
        ("afterMs", {"condition": "no_success"}),
        ("afterMs", {"afterMs": 5000}),
        ("queue", {"condition": "lost_worker", "queue": "mail"}),
        ("job", {"job": "nothing"}),
        ("job", {"job": "taskflow:alerts"}),
        ("recipients", {"recipients": []}),
        ("recipients[1].to", {"recipients": [HOOK, HOOK]}),
        ("recipients[0].to", {"recipients": [HOOK | {"to": "ftp://x"}]}),
        ("recipients[0].to", {"recipients": [HOOK | {"to": "${secret:A}\0"}]}),
        ("recipients[0].to", {"recipients": [{"channel": "email", "to": "a@b.c\nBcc: d@e.f"}]}),
        ("recipients[0].headers.A", {"recipients": [HOOK | {"headers": {"A": "1\n2"}}]}),
    ]:
        status, named = await api.refusal("POST", "alerts/rules", good | change)
        assert (status, named[: len(field)]) == (422, field)
    assert await api.refusal("POST", "alerts/rules", good | {"name": "rule"}) == (409, None)
    assert await api.refusal("PATCH", "alerts/rules/rule", {"name": "new"}) == (422, "name")
    assert await api.refusal("POST", "jobs", {"name": "j", "handler": "email"}) == (422, "handler")
    assert await api.refusal("POST", "jobs/taskflow:emails/runs") == (403, None)


async def test_changes_to_rules_are_audited_without_their_credentials(watch, api):
    slack = {"channel": "slack", "to": "https://hooks.slack.com/services/hush"}
    hook = HOOK | {"headers": {"X-Key": "hush"}}
    await watch.rule("dead_letters", recipients=[slack, hook])
    for _ in range(2):
        await api.ok("PATCH", "alerts/rules/rule", {"paused": True})
    await api.ok("DELETE", "alerts/rules/rule")
    entries = (await api.ok("GET", "audit"))["items"][::-1]
    assert [e["action"] for e in entries] == ["alert.create", "alert.update", "alert.remove"]
    assert (entries[1]["before"], entries[1]["after"]) == ({"paused": False}, {"paused": True})
    assert "hush" not in str(entries)
