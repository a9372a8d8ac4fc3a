import secrets

import pytest

from tests.support.mock_http import Answer
from tests.support.waiting import until


@pytest.fixture
def job(client):
    name = f"n{secrets.token_hex(4)}"
    client.jobs.create({"name": name, "handler": "noop"})
    yield name
    client.jobs.remove(name)


def test_a_schedule_from_set_to_remove(taskflow, client, job):
    line = f"schedules set {job} --every 0.2s --repeat 2 --overlap queue"
    assert "Every 200ms. The next tick" in taskflow(line).stderr
    until(lambda: len(list(client.runs.list(job=job, status=["succeeded"]))) == 2)
    shown = taskflow(f"schedules show {job}").stdout
    assert all(part in shown for part in ("finished", "2 of 2", "succeeded"))
    ran = taskflow.json(f"schedules ticks {job} --outcome ran --since 1h")
    assert [tick["runId"] for tick in ran] == [run.id for run in client.runs.list(job=job)]

    taskflow(f"schedules pause {job}")
    assert "It is paused" in taskflow(f"schedules set {job} --cron @yearly").stderr
    assert job in taskflow("schedules list --status paused").stdout
    assert "The next tick" in taskflow(f"schedules resume {job}").stderr
    taskflow(f"schedules remove {job}")
    assert "has no schedule" in taskflow(f"schedules show {job}", code=3).stderr


def test_backfill(taskflow, client, job):
    client.schedules.set(job, cron="@yearly")
    line = f"schedules backfill {job} --from 2020-01-01T00:00Z --to 2022-01-01T00:00Z"
    assert "Would enqueue 3 runs" in taskflow(f"{line} --dry-run").stderr
    runs = taskflow(line).stdout.split()
    assert [client.runs.get(run).overrides.tick.year for run in runs] == [2020, 2021, 2022]
    assert "Enqueued 0 runs. Left out 3 ticks" in taskflow(line).stderr


def test_preview(taskflow):
    line = "schedules preview --cron '30 2 * * *' --timezone Europe/Berlin -n 2"
    assert taskflow(f"{line} --from 2026-03-28T12:00Z").stdout.splitlines() == [
        "At 02:30 every day (Europe/Berlin)",
        "Sun 2026-03-29 03:00:00 CEST",
        "Mon 2026-03-30 02:30:00 CEST",
    ]
    assert "never comes" in taskflow("schedules preview --cron '0 0 30 2 *'", code=2).stderr
    assert "--every" in taskflow("schedules preview", code=2).stderr


async def test_an_http_call_carries_its_tick(live_api, endpoint):
    job = await live_api.job("http", config={"url": endpoint.on("/", Answer(200))})
    tick = "2020-01-01T00:00:00Z"
    await live_api.ok("PUT", f"jobs/{job}/schedule", {"cron": "@yearly"})
    done = await live_api.ok("POST", f"jobs/{job}/backfill", {"from": tick, "to": tick})
    await live_api.finished(done["runIds"][0])
    assert [request.headers["taskflow-tick"] for request in endpoint.requests] == [tick]
