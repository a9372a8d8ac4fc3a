from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from playwright.async_api import expect

from taskflow.infrastructure.instances import local_server
from tests.support.browser import PHONE, assert_accessible, until_live
from tests.support.rest import over_the_network


async def test_an_empty_install_runs_a_first_job_and_the_overview_goes_live(fleet, visit):
    server = fleet.server("--no-worker")
    page = await visit("/", None, base_url=server.url)
    token = local_server(fleet.settings.home)[1]
    await page.evaluate("(token) => localStorage.setItem('taskflow.token', token)", token)
    await page.reload()
    await until_live(page)
    await expect(page.get_by_text("TaskFlow 0.")).to_contain_text("up for")
    await assert_accessible(page)

    counts = page.get_by_role("region", name="Runs by status")
    attention = page.get_by_role("region", name="Needs attention")
    await page.get_by_role("button", name="Run a first job").click()
    await expect(counts).to_contain_text("Queued1")
    await expect(attention).to_contain_text("No worker is online")

    fleet.worker()
    await expect(counts).to_contain_text("Succeeded1")
    await expect(attention).to_have_text("Nothing needs attention.")
    await expect(page.get_by_role("table", name="Runs")).to_contain_text("hello-taskflow")
    await expect(page.get_by_text("0 of 10 slots in use")).to_be_visible()
    days = page.get_by_role("slider", name="Runs per day")
    await days.hover(position={"x": 1, "y": 1})
    await expect(days).to_contain_text("Succeeded0")
    await days.press("End")
    await expect(days).to_have_attribute("aria-valuenow", "6")
    await expect(days).to_contain_text("Succeeded1")

    async with over_the_network(fleet) as api:
        run = await api.enqueue(await api.job("fail"), maxAttempts=1)
        await expect(attention).to_contain_text("1 new dead letter")
        await assert_accessible(page)
        await page.get_by_role("button", name="Retry dead letters").click()
        await page.get_by_role("button", name="Retry all").click()
        await expect(page.get_by_text("Retrying 1 run")).to_be_visible()
        assert (await api.finished(run))["attempt"] == 2


async def test_a_viewer_on_a_phone_is_offered_no_actions(visit, live_api):
    await live_api.finished(await live_api.enqueue(await live_api.job("fail"), maxAttempts=1))
    page = await visit("/", "viewer", viewport=PHONE)
    await expect(page.get_by_role("region", name="Needs attention")).to_contain_text("dead letter")
    await expect(page.get_by_role("button", name="Retry dead letters")).to_have_count(0)
    await expect(page.get_by_role("button", name="Enqueue a job")).to_have_count(0)
    await assert_accessible(page)


async def test_a_debounced_run_is_enqueued_and_its_wait_is_told_in_local_time(visit, live_api):
    job = await live_api.job()
    name = (await live_api.ok("GET", f"jobs/{job}"))["name"]
    first = await live_api.enqueue(job, debounceMs=3_600_000, debounceKey="k")
    page = await visit("/", "operator", timezone_id="Asia/Kolkata")
    await page.get_by_role("button", name="Enqueue a job").click()
    await page.get_by_label("Search jobs").fill(name)
    await page.get_by_role("button", name=name).click()
    await page.get_by_text("For this run only").click()
    fields = {"Payload": '"last"', "Debounce": "2h", "Debounce key": "k", "Expires after": "5m"}
    for label, text in fields.items():
        await page.get_by_label(label, exact=True).fill(text)
    await page.get_by_label("Go to the run").check()
    await page.get_by_role("button", name="Enqueue", exact=True).click()

    await expect(page.get_by_role("heading", name=f"Run {first}")).to_be_visible()
    run = await live_api.ok("GET", f"runs/{first}")
    due, expires = (datetime.fromisoformat(run[field]) for field in ("runAt", "expiresAt"))
    assert (run["payload"], expires - due) == ("last", timedelta(minutes=5))
    local = due.astimezone(ZoneInfo("Asia/Kolkata"))
    await expect(page.get_by_text("It is not due until")).to_contain_text(f"{local:%-I:%M:%S}")
    await live_api.ok("POST", f"runs/{first}/cancel")


async def test_the_overview_with_its_charts_loads_in_under_250_kb(visit, live_api):
    await live_api.finished(await live_api.enqueue(await live_api.job()))
    page = await visit("/")
    await until_live(page)
    await expect(page.get_by_role("slider", name="Runs per minute")).to_be_visible()
    files = await page.evaluate("performance.getEntriesByType('resource').map((r) => r.toJSON())")
    sizes = [file["encodedBodySize"] for file in files if "/api/" not in file["name"]]
    assert 0 < sum(sizes) < 250_000
