import asyncio
from datetime import UTC, datetime, timedelta

import msgspec
import pytest

from taskflow import App
from taskflow.application.declarations import digest_of
from taskflow.bootstrap.services import Services
from taskflow.domain.errors import Forbidden, NotFound, Unavailable
from taskflow.domain.runs import RunFilter
from taskflow.domain.schedules import ScheduleDefinition
from taskflow.domain.users import LOCAL_ADMIN, Actor, Role
from tests.support import by_hand
from tests.support.ticks import ledger, let_pass
from tests.support.waiting import eventually

HOURLY = {"everyMs": 3_600_000}
RAN, SKIPPED = ("ran", 1), ("skipped", 1)


async def schedule(services, name="job", **fields):
    await by_hand.define(services, name)
    definition = msgspec.convert(HOURLY | fields, ScheduleDefinition)
    return await services.schedules.put(LOCAL_ADMIN, name, definition)


async def tick(services, sql, hours=1):
    await let_pass(sql, hours=hours)
    await services.ticking.fire_due()


async def run_ids(services):
    return await services.reader.ids(RunFilter(), 0, 1000)


async def becomes(services, run_id, status):
    async def look():
        return await by_hand.status(services, run_id) == status

    await eventually(look)


async def test_four_schedulers_make_one_run_a_tick(services, settings, sql):
    for number in range(20):
        await schedule(services, f"job-{number}", overlap="allow")
    revision = await services.job_store.revision()
    others = [await Services.open(settings) for _ in range(3)]
    for _ in range(5):
        await let_pass(sql, hours=1)
        await asyncio.gather(*(each.ticking.fire_due() for each in [services, *others] * 2))
    for other in others:
        await other.aclose()

    made = "SELECT count(*), count(DISTINCT job_id) FROM taskflow.runs WHERE trigger = 'schedule'"
    assert tuple(await sql.fetchrow(made)) == (100, 20)
    assert await ledger(services, "job-7") == [RAN] * 5
    assert await services.job_store.revision() == revision


async def test_the_run_and_the_cursor_commit_together(services, sql, monkeypatch):
    async def fail(_):
        raise Unavailable("gone")

    await schedule(services)
    with monkeypatch.context() as patch:
        patch.setattr(services.schedule_store, "advance", fail)
        with pytest.raises(Unavailable):
            await tick(services, sql)
    assert (await run_ids(services), await ledger(services)) == ([], [])

    await services.ticking.fire_due()
    assert await ledger(services) == [RAN]


@pytest.mark.parametrize(
    ("policy", "expected"),
    [("latest", [("missed", 2), RAN]), ("none", [("missed", 3)]), ("all", [RAN] * 3)],
)
async def test_after_three_ticks_with_no_scheduler(policy, expected, services, sql):
    await schedule(services, catchUp=policy)
    await tick(services, sql, hours=3.5)
    assert await ledger(services) == expected
    assert len(await run_ids(services)) == expected.count(RAN)


async def test_an_interval_fires_although_restarts_come_sooner(settings, sql):
    for _ in range(4):
        services = await Services.open(settings)
        await services.declarations.apply([declared(every="60s", overlap="allow")])
        await let_pass(sql, seconds=40)
        await services.ticking.fire_due()
        ticks = await ledger(services)
        await services.aclose()
    assert ticks == [RAN] * 2


async def test_a_tick_is_skipped_while_the_last_run_is_unfinished(services, sql):
    await schedule(services, repeat=2)
    await tick(services, sql)
    await tick(services, sql)
    ticket = await by_hand.enlist(services)
    await by_hand.settle(services, await by_hand.claim(services, ticket, await run_ids(services)))
    await tick(services, sql)
    await tick(services, sql)

    assert await ledger(services) == [RAN, SKIPPED, RAN]
    assert (await services.schedules.get("job")).status == "finished"


@pytest.mark.parametrize("fields", [{"overlap": "queue"}, {"catchUp": "all"}])
async def test_runs_that_must_not_overlap_take_turns(fields, services, sql):
    await schedule(services, **fields)
    for hours in [1, 1] if "overlap" in fields else [2]:
        await tick(services, sql, hours)
    first, second = await run_ids(services)
    await becomes(services, first, "queued")
    claims = await by_hand.claim(services, await by_hand.enlist(services), [first, second])
    assert [claim.run_id for claim in claims] == [first]

    await by_hand.settle(services, claims)
    await becomes(services, second, "queued")


async def test_removing_the_schedule_frees_the_runs_that_queue(services, sql):
    await schedule(services, overlap="queue")
    await tick(services, sql)
    await tick(services, sql)
    await services.schedules.remove(LOCAL_ADMIN, "job")
    await becomes(services, (await run_ids(services))[1], "queued")


async def test_a_replacement_starts_once_the_last_run_has_stopped(services, sql):
    await schedule(services, overlap="replace")
    await tick(services, sql)
    [first] = await run_ids(services)
    await becomes(services, first, "queued")
    claims = await by_hand.claim(services, await by_hand.enlist(services), [first])
    await tick(services, sql)
    await tick(services, sql)
    _, second, third = await run_ids(services)

    assert (await services.runs.get(str(first))).cancel_requested
    assert [await by_hand.status(services, n) for n in (second, third)] == ["cancelled", "waiting"]
    await by_hand.settle(services, claims)
    await becomes(services, third, "queued")


async def test_jitter_delays_runs_and_leaves_their_ticks(services, sql):
    await schedule(services, jitterMs=600_000, catchUp="all", overlap="allow")
    await tick(services, sql, hours=10)
    runs = [await services.runs.get(str(run_id)) for run_id in await run_ids(services)]
    delays = {(run.run_at or run.created_at) - run.created_at for run in runs}

    assert len(delays) > 1
    assert max(delays) <= timedelta(minutes=10)
    assert runs[9].overrides.tick - runs[0].overrides.tick == timedelta(hours=9)


@pytest.mark.parametrize("path", ["jobs/job/schedule", "jobs/job"])
async def test_time_spent_paused_is_not_caught_up(path, api, services, sql):
    await schedule(services, catchUp="all")
    await api.ok("POST", f"{path}/pause")
    await api.ok("PUT", "jobs/job/schedule", HOURLY | {"catchUp": "all", "repeat": 9})
    await tick(services, sql, hours=5.5)
    assert (await api.ok("GET", "jobs/job/schedule"))["nextTickAt"] is None

    await api.ok("POST", f"{path}/resume")
    await services.ticking.fire_due()
    assert await ledger(services) == []
    await tick(services, sql, hours=0.5)
    assert await ledger(services) == [RAN]


@pytest.mark.parametrize(
    "change",
    [
        ("POST", "jobs/job/schedule/pause"),
        ("POST", "jobs/job/pause"),
        ("PUT", "jobs/job/schedule", {"cron": "@yearly"}),
        ("DELETE", "jobs/job/schedule"),
        ("DELETE", "jobs/job"),
    ],
)
async def test_overdue_ticks_do_not_vanish_in_a_change(change, api, services, sql):
    job_id = (await schedule(services)).job_id
    await let_pass(sql, hours=3)
    await api.ok(*change)
    await tick(services, sql, hours=0)

    assert await ledger(services, job_id) == [("missed", 3)]
    [missed] = (await api.ok("GET", "ticks?outcome=missed&since=2020-01-01T00:00:00Z"))["items"]
    assert missed["job"] == "job"
    assert await api.ids("ticks", since="2999-01-01T00:00:00Z") == []


async def test_only_new_timing_moves_the_cursor(api, services):
    before = await schedule(services)
    revision = await services.job_store.revision()
    assert await services.schedules.put(LOCAL_ADMIN, "job", before.definition) == before
    assert await services.job_store.revision() == revision

    await api.ok("PUT", "jobs/job/schedule", HOURLY | {"overlap": "allow"})
    assert (await services.schedules.get("job")).next_tick_at == before.next_tick_at
    ended = await api.ok("PUT", "jobs/job/schedule", HOURLY | {"endAt": "2020-01-01T00:00:00Z"})
    assert (ended["status"], ended["nextTickAt"]) == ("finished", None)


async def test_a_start_of_a_moment_ago_ticks_and_an_old_one_does_not(services):
    now = datetime.now(UTC)
    await schedule(services, "now", everyMs=None, startAt=now)
    await schedule(services, "old", everyMs=None, startAt=now - timedelta(days=1))
    await services.ticking.fire_due()
    assert (await ledger(services, "now"), await ledger(services, "old")) == ([RAN], [])


async def test_a_zone_that_this_machine_lacks_holds_up_no_other_schedule(services, sql):
    lost = await schedule(services, "lost", everyMs=None, cron="@hourly")
    await schedule(services)
    mars = "UPDATE taskflow.schedules SET definition = replace(definition, 'UTC', 'Mars')"
    await sql.execute(f"{mars} WHERE job_id = $1", int(lost.job_id))
    await tick(services, sql)

    assert (await ledger(services), await ledger(services, "lost")) == ([RAN], [("missed", 1)])
    assert (await services.schedules.get("lost")).status == "paused"


async def test_a_job_shows_its_schedule_and_last_run(api, services, sql):
    await schedule(services)
    await by_hand.define(services, "plain")
    await tick(services, sql)
    [run_id] = await run_ids(services)
    job, plain = (await api.ok("GET", "jobs"))["items"]
    assert (job["lastRun"]["id"], job["lastRun"]["status"]) == (str(run_id), "queued")
    assert (job["schedule"]["description"], job["schedule"]["runCount"]) == ("Every 1h", 1)
    assert (plain["schedule"], plain["lastRun"]) == (None, None)

    await api.ok("POST", f"runs/{run_id}/cancel")
    assert (await api.ok("PATCH", "jobs/job", {"priority": 1}))["lastRun"]["status"] == "cancelled"
    assert (await api.ok("GET", "schedules?status=active"))["items"] == [job["schedule"]]
    assert (await api.ok("GET", "schedules?status=paused"))["items"] == []


async def test_preview(api):
    asked = {"cron": "0 6 * * mon", "timezone": "Europe/Berlin", "from": "2026-03-16T05:00:00Z"}
    assert await api.ok("POST", "schedules/preview", asked | {"count": 2}) == {
        "description": "At 06:00 on Monday (Europe/Berlin)",
        "ticks": ["2026-03-23T05:00:00Z", "2026-03-30T04:00:00Z"],
    }
    assert await api.refusal("POST", "schedules/preview", {"cron": "0 0 30 2 *"}) == (422, "cron")
    assert await api.refusal("POST", "schedules/preview", asked | {"count": 9999}) == (422, "count")
    assert await api.refusal("GET", "ticks?since=2026-01-01T00:00:00") == (422, "since")


async def test_a_backfill_runs_each_tick_that_has_no_run(api, services, sql):
    await schedule(services)
    await tick(services, sql, hours=3.5)
    since = (datetime.now(UTC) - timedelta(hours=3)).isoformat()
    asked, path = {"from": since, "to": "2999-01-01T00:00:00Z"}, "jobs/job/backfill"

    dry = await api.ok("POST", path, asked | {"dryRun": True})
    assert (len(dry["ticks"]), dry["runIds"], dry["alreadyRan"]) == (2, [], 1)
    twice = await asyncio.gather(api.ok("POST", path, asked), api.ok("POST", path, asked))
    runs = [await api.ok("GET", f"runs/{run}") for done in twice for run in done["runIds"]]
    assert [(run["trigger"], run["overrides"]["tick"]) for run in runs] == [
        ("backfill", tick) for tick in dry["ticks"]
    ]
    assert len((await api.ok("POST", path, asked | {"rerun": True}))["runIds"]) == 3
    assert await api.refusal("POST", path, asked | {"from": "1980-01-01T00:00:00Z"}) == (422, "to")


async def test_the_ledger_pages_and_forgets_old_entries(api, services, sql):
    await schedule(services, catchUp="all")
    await tick(services, sql, hours=3)
    page = await api.ok("GET", "jobs/job/ticks?limit=2")
    [oldest] = await api.ids("jobs/job/ticks", cursor=page["nextCursor"])
    aged = "UPDATE taskflow.ticks SET recorded_at = now() - interval '91 days' WHERE id = $1"
    await sql.execute(aged, int(oldest))
    await services.ledger.prune()
    assert await api.ids("ticks") == [item["id"] for item in page["items"]]


async def test_operators_schedule_commands_and_viewers_do_not(services):
    await by_hand.define(services, handler="command", config={"command": "true"})
    daily, viewer = ScheduleDefinition(cron="@daily"), Actor("v", Role.VIEWER)
    await services.schedules.put(Actor("o", Role.OPERATOR), "job", daily)
    for attempt in (
        services.schedules.put(viewer, "job", daily),
        services.schedules.set_paused(viewer, "job", True),
        services.schedules.remove(viewer, "job"),
        services.ticking.backfill(viewer, "job", None),
    ):
        with pytest.raises(Forbidden):
            await attempt


def declared(**options):
    app = App()
    app.job(name="job", **options)(lambda: None)
    return app.jobs["job"].definition


async def test_a_deploy_keeps_edits_and_pauses_and_applies_what_the_code_changed(api, services):
    async def deploy(**options):
        await services.declarations.apply([declared(**options)])
        shown = await services.schedules.get("job")
        return shown.cron, shown.every_ms, shown.overlap, shown.status

    await deploy(every="1h")
    await api.ok("PUT", "jobs/job/schedule", {"cron": "@daily", "overlap": "allow"})
    await api.ok("POST", "jobs/job/schedule/pause")
    assert await deploy(every="1h", priority=1) == ("@daily", None, "allow", "paused")
    assert await deploy(every="2h") == (None, 7_200_000, "allow", "paused")
    assert (await deploy())[3] == (await deploy(cron="@weekly"))[3] == "paused"

    await api.ok("POST", "jobs/job/schedule/resume")
    with pytest.raises(NotFound):
        await deploy()


async def test_an_old_worker_does_not_undo_a_new_schedule(services):
    old, new = declared(cron="@daily"), declared(cron="@hourly")
    await services.declarations.apply([old])
    worker_id = (await by_hand.enlist(services)).worker_id
    ticket = await services.executors.enlist(worker_id, 2, [digest_of(new)])
    await services.declarations.apply([new])

    assert await services.declarations.apply([old]) == [old]
    assert (await services.schedules.get("job")).cron == "@hourly"
    await services.executors.withdraw_declarations(ticket.executor_id)
    await services.declarations.apply([old])
    assert (await services.schedules.get("job")).cron == "@daily"
