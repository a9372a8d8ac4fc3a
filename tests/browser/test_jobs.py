import json
import re
import secrets
from datetime import UTC, datetime, timedelta

import asyncpg
import pytest
from playwright.async_api import expect

from tests.support.browser import PHONE, assert_accessible

MISS = """
INSERT INTO taskflow.ticks (job_id, outcome, at, last_at, count) VALUES ($1, 'missed', $2, $3, 3)
"""


@pytest.fixture
async def name(live_api):
    """Every job whose name starts with it is removed afterwards."""
    name = f"é ?#%-{secrets.token_hex(3)}"
    yield name
    for job in await live_api.ids("jobs", q=name):
        await live_api.delete(f"jobs/{job}")


async def create(api, name, handler="echo", **fields):
    return (await api.ok("POST", "jobs", {"name": name, "handler": handler, **fields}))["id"]


async def stored(api, name):
    [job] = (await api.ok("GET", "jobs", params={"q": name}))["items"]
    return job


async def click(page, name, role="button"):
    await page.get_by_role(role, name=name, exact=True).click()


async def choose(page, name, action):
    await click(page, f"Actions for {name}")
    await click(page, action, "menuitem")


async def fill(page, fields):
    for label, text in fields.items():
        await page.get_by_role("dialog").get_by_label(label, exact=True).first.fill(text)


async def submit(page, button):
    await click(page, button)
    await expect(page.get_by_role("dialog")).to_have_count(0)


async def test_an_http_job_is_created_scheduled_and_deleted(visit, live_api, site, name):
    page = await visit("/jobs", "operator", timezone_id="Europe/Berlin")
    await click(page, "New job")
    await expect(page.get_by_role("option", name="Command")).to_have_count(0)
    for fold in ("Limits", "Retries and timeout"):
        await page.get_by_role("dialog").get_by_text(fold, exact=True).click()
    await fill(page, {"Name": name, "URL": "nowhere", "Attempts": "5", "Runs at once": "2"})
    await expect(page.get_by_role("button", name="Create job")).to_be_in_viewport(ratio=1)
    await click(page, "Create job")
    await expect(page.get_by_label("URL", exact=True)).to_have_attribute("aria-invalid", "true")
    await fill(page, {"URL": f"{site}/health"})
    await submit(page, "Create job")
    await expect(page.get_by_role("heading", level=1)).to_have_text(name)

    await click(page, "Add a schedule")
    await fill(page, {"Expression": "0 0 30 2 *"})
    await expect(page.get_by_label("Preview")).to_contain_text("never comes")
    await page.get_by_label("Repeats").select_option("Weekly")
    await page.get_by_label("Fri").check()
    await page.get_by_label("Minute", exact=True).select_option("30")
    await page.get_by_label("After downtime").select_option("Run none")
    await expect(page.get_by_label("Expression")).to_have_value("30 6 * * 1,5")
    await expect(page.get_by_label("Preview").get_by_text("6:30:00")).to_have_count(5)
    await assert_accessible(page)
    await submit(page, "Save schedule")
    await expect(page.get_by_role("timer")).to_be_visible()
    job = await stored(live_api, name)
    assert (job["retry"], job["limits"]) == ({"maxAttempts": 5}, {"concurrency": 2})
    chosen = [job["schedule"][field] for field in ("cron", "timezone", "catchUp")]
    assert chosen == ["30 6 * * 1,5", "Europe/Berlin", "none"]

    await choose(page, name, "Delete")
    await submit(page, "Delete job")
    await expect(page).to_have_url(re.compile("/jobs$"))
    assert await live_api.ids("jobs", q=name) == []


async def test_an_edit_changes_only_what_was_touched(visit, live_api, site, name):
    config = {"command": " cat", "args": ["", "a\nb"], "stdin": "x\r\n", "fallbackDir": "/srv"}
    job = await create(
        live_api,
        name,
        "command",
        config=config,
        payload={"id": 2**53 + 1, "note": None, "old": 1},
        isolation="process",
        callbacks={"onCancel": f"{site}/health"},
    )
    page = await visit(f"/jobs/{job}")
    await choose(page, name, "Edit")
    before = await live_api.ok("PATCH", f"jobs/{job}", {"priority": 7})
    await page.get_by_role("dialog").get_by_text("Callbacks").click()
    on_cancel = page.get_by_role("group", name="On cancel")
    await on_cancel.get_by_label("Signing secret").fill("whsec_AAAA")
    await expect(page.get_by_label("Payload")).to_have_value(re.compile(str(2**53 + 1)))
    await fill(page, {"Payload": f'{{"id": {2**53 + 1}, "note": null}}'})
    await assert_accessible(page)
    await submit(page, "Save")
    after = await stored(live_api, name)
    assert after == before | {
        "payload": {"id": 2**53 + 1, "note": None},
        "callbacks": {"onCancel": {"url": f"{site}/health", "signingSecret": "whsec_AAAA"}},
        "updatedAt": after["updatedAt"],
    }

    await choose(page, name, "Edit")
    await page.get_by_label("Handler").select_option("Python function")
    await fill(page, {"Function": "report"})
    await submit(page, "Save")
    after = await stored(live_api, name)
    assert (after["handler"], after["config"]) == ("python:report", {})


async def test_a_command_job_is_created_and_enqueued(visit, live_api, name):
    page = await visit("/jobs")
    await click(page, "New job")
    await page.get_by_label("Handler").select_option("Command")
    await page.get_by_label("Run it in a shell").check()
    await click(page, "Add to Arguments")
    await fill(page, {"Name": name, "Script": 'echo "$1"', "Arguments: 1": "a b"})
    await submit(page, "Create job")
    config = {"command": 'echo "$1"', "args": ["a b"], "shell": True}
    assert (await stored(live_api, name))["config"] == config

    await click(page, "Run")
    await fill(page, {"Payload": '{"n": 1}', "Delay": "2h"})
    await submit(page, "Enqueue")
    await expect(page.get_by_role("table", name="Runs")).to_contain_text("Delayed")
    [run] = await live_api.ids("runs", job=name)
    assert (await live_api.ok("GET", f"runs/{run}"))["payload"] == {"n": 1}


async def test_a_missed_tick_is_backfilled_from_the_ledger(visit, live_api, deployment, name):
    job = await create(live_api, name)
    start = datetime.now(UTC).replace(microsecond=123000) - timedelta(minutes=150)
    schedule = {"everyMs": 3_600_000, "startAt": start.isoformat()}
    before = await live_api.ok("PUT", f"jobs/{job}/schedule", schedule)
    sql = await asyncpg.connect(deployment.settings.database_url)
    await sql.execute(MISS, int(job), start, start + timedelta(hours=2))
    await sql.close()

    page = await visit(f"/jobs/{job}?tab=ticks", "operator", timezone_id="Asia/Kolkata")
    await page.get_by_role("table").get_by_role("button", name="Backfill").click()
    await expect(page.get_by_role("dialog")).to_contain_text("This makes 3 runs")
    await submit(page, "Enqueue runs")
    await expect(page.get_by_role("cell", name="Backfilled")).to_have_count(3)
    await expect(page.get_by_role("link", name=re.compile(r"Run \d+: Succeeded"))).to_have_count(3)
    await expect(page.get_by_text("over 3 runs")).to_be_visible()
    await assert_accessible(page)

    await click(page, "Edit the schedule")
    await submit(page, "Save schedule")
    assert await live_api.ok("GET", f"jobs/{job}/schedule") == before


async def test_an_import_shows_its_changes_before_it_makes_them(visit, live_api, name):
    await create(live_api, name, priority=1)
    page = await visit("/jobs", "operator")
    await click(page, "Export")
    async with page.expect_download() as download:
        await click(page, "Everything, as JSON", "menuitem")
    exported = json.loads((await (await download.value).path()).read_bytes())
    [entry] = [job for job in exported["jobs"] if job["name"] == name]

    edited = json.dumps({"jobs": [entry | {"priority": 9, "payload": 2**53 + 1}]}).encode("utf-16")
    await click(page, "Import")
    file = {"name": "jobs.json", "mimeType": "application/json", "buffer": edited}
    await page.get_by_label("File").set_input_files(file)
    await click(page, "Show the changes")
    await expect(page.get_by_label("Changes")).to_contain_text("- priority: 1+ priority: 9")
    await expect(page.get_by_label("Changes")).to_contain_text(str(2**53 + 1))
    await assert_accessible(page)
    assert (await stored(live_api, name))["priority"] == 1
    await submit(page, "Apply")
    assert (await stored(live_api, name))["priority"] == 9


async def test_each_role_is_offered_what_it_may_use(visit, live_api, name):
    job = await create(live_api, name, "command", config={"command": "true"})
    await live_api.ok("PUT", f"jobs/{job}/schedule", {"cron": "@yearly"})
    page = await visit(f"/jobs/{job}", "operator")
    await click(page, f"Actions for {name}")
    await expect(page.get_by_role("menuitem")).to_have_text(["Schedule", "Pause"])
    await click(page, "Pause", "menuitem")
    await expect(page.get_by_text("the job is paused")).to_be_visible()

    page = await visit("/jobs?status=paused&group=queue", "viewer", viewport=PHONE)
    await page.get_by_label("Search jobs").fill(name)
    await expect(
        page.get_by_role("table", name="Jobs in default").get_by_role("row")
    ).to_have_count(2)
    await expect(page.get_by_role("main").get_by_role("button")).to_have_count(0)
    await assert_accessible(page)
    await click(page, name, "link")
    await click(page, "Ticks", "tab")
    await expect(page.get_by_text("No ticks yet")).to_be_visible()
    await expect(page.get_by_role("main").get_by_role("button")).to_have_count(0)
