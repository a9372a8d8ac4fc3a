import secrets

from playwright.async_api import expect

from tests.support.browser import PHONE, assert_accessible, until_live


async def submit(api, first):
    noop = await api.job()
    steps = [
        {"name": "fetch", "job": first},
        {"name": "resize", "job": noop, "after": ["fetch"], "payloads": [*range(200)]},
        {"name": "index", "job": noop, "after": ["fetch"]},
        {"name": "notify", "job": noop, "after": ["resize", "index"], "when": "finished"},
    ]
    return await api.ok("POST", "workflows", {"name": f"<b>{secrets.token_hex(3)}", "steps": steps})


async def test_the_graph_follows_a_workflow_through_cancel_and_retry(visit, live_api):
    paused = await live_api.job()
    await live_api.ok("POST", f"jobs/{paused}/pause")
    workflow = await submit(live_api, paused)
    page = await visit("/workflows", "operator")
    await until_live(page)
    await assert_accessible(page)
    await page.get_by_role("link", name=workflow["name"]).click()
    batch = page.get_by_role("button", name="resize")
    await expect(batch).to_contain_text("Waiting0 / 200")
    await expect(page.locator(".react-flow__edge")).to_have_count(4)

    await page.get_by_role("button", name="Cancel").click()
    await page.get_by_role("button", name="Cancel workflow").click()
    await expect(batch).to_contain_text("Cancelled")
    await page.get_by_role("button", name="Retry").click()
    await expect(batch).to_contain_text("Waiting")
    await live_api.ok("POST", f"jobs/{paused}/resume")
    await expect(batch).to_contain_text("Succeeded200 / 200")
    await batch.click()
    await expect(page.get_by_role("heading", name="Runs of resize")).to_be_visible()
    await assert_accessible(page)


async def test_a_viewer_on_a_phone_sees_what_failed_and_no_controls(visit, live_api):
    workflow = await submit(live_api, await live_api.job("fail", retry={"maxAttempts": 1}))
    page = await visit(f"/workflows/{workflow['id']}", "viewer", viewport=PHONE)
    await expect(page.get_by_role("table", name="Runs")).to_contain_text("Dead lettered")
    await expect(page.get_by_role("button", name="Retry")).to_have_count(0)
    await assert_accessible(page)
