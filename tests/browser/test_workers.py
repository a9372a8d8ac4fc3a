from playwright.async_api import expect

from tests.support.browser import assert_accessible
from tests.support.waiting import eventually


async def test_a_worker_shows_its_samples_its_runs_and_its_log(visit, live_api, tmp_path):
    async def samples():
        return (await live_api.ok("GET", "worker-samples"))["items"]

    sample = (await eventually(samples))[-1]
    assert sample["memoryBytes"] > 50_000_000
    name = (await live_api.ok("GET", f"workers/{sample['workerId']}"))["name"]

    page = await visit("/workers", "viewer")
    chart = page.get_by_role("figure", name="Memory")
    await expect(chart.locator("polyline")).to_have_count(1)
    await assert_accessible(page)
    await chart.get_by_role("button", name=name).click()
    await expect(chart.locator("polyline")).to_have_count(0)
    await chart.get_by_role("button", name=name, pressed=False).click()
    await expect(chart.locator("polyline")).to_have_count(1)

    run = await live_api.enqueue("wait_for", payload={"file": str(tmp_path / "go")})
    await page.get_by_role("link", name=name).click()
    current = page.get_by_role("table", name="Current runs").get_by_role(
        "link", name=run, exact=True
    )
    await expect(current).to_be_visible()
    (tmp_path / "go").touch()
    await assert_accessible(page)

    # Any process may log a dead letter, and this deployment has only the one.
    await live_api.enqueue(await live_api.job("fail"), maxAttempts=1)
    await expect(page.get_by_role("log")).to_contain_text("dead")
    await expect(current).to_have_count(0)
    await page.get_by_label("Search the log").fill("no such line")
    await expect(page.get_by_text("No lines match")).to_be_visible()

    await page.goto("/workers/nobody")
    await expect(page.get_by_role("alert")).to_contain_text("there is no worker 'nobody'")
