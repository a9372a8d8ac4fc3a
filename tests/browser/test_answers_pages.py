import secrets

from playwright.async_api import expect

from tests.support.browser import PHONE, assert_accessible, until_live
from tests.support.waiting import eventually


async def test_a_runs_page_says_what_holds_it_and_keeps_up(visit, live_api):
    job = await live_api.job(host="elsewhere")
    await live_api.ok("POST", f"jobs/{job}/pause")
    run = await live_api.enqueue(job)
    page = await visit(f"/runs/{run}", "viewer")
    await expect(page.get_by_text("was paused by local admin")).to_be_visible()
    await expect(page.get_by_text("No live worker is on the host 'elsewhere'.")).to_be_visible()
    await assert_accessible(page)

    await until_live(page)
    await live_api.ok("POST", f"jobs/{job}/resume")
    await expect(page.get_by_text("was paused by")).to_have_count(0)
    await live_api.ok("POST", f"runs/{run}/cancel")
    await expect(page.get_by_text("Why it is not running")).to_have_count(0)


async def test_a_group_is_replayed_stopped_and_purged(visit, live_api, tmp_path):
    fixed = tmp_path / secrets.token_hex(4)
    job = await live_api.job("command", config={"command": "test", "args": ["-e", str(fixed)]})
    for _ in range(3):
        await live_api.enqueue(job)

    async def all_grouped():
        groups = (await live_api.ok("GET", "dlq/groups", params={"job": job}))["items"]
        return [group["count"] for group in groups] == [3]

    await eventually(all_grouped)
    fixed.touch()
    page = await visit(f"/dead-letters?job={job}", "operator", viewport=PHONE)
    await assert_accessible(page)
    await page.get_by_role("table").get_by_role("link", name="the command exited").click()
    await expect(page.get_by_role("heading", name="the command exited")).to_be_visible()
    await page.get_by_role("button", name=f"Replay 3 runs of {job}").click()
    await page.get_by_label("Period", exact=True).fill("1d")
    await page.get_by_role("button", name="Start replay").click()
    await expect(page.get_by_text("Of 3: 1 succeeded")).to_be_visible()
    await assert_accessible(page)

    await page.get_by_role("button", name="Stop replay").click()
    await expect(page.get_by_text("stopped by operator@dashboard.test")).to_be_visible()
    await page.get_by_role("button", name="Purge all").click()
    await page.get_by_role("dialog").get_by_role("button", name="Purge all dead letters").click()
    await expect(page.get_by_text("Purged 2 runs")).to_be_visible()
