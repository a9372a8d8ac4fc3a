from playwright.async_api import expect

from tests.support.browser import assert_accessible
from tests.support.mock_http import Answer


async def test_a_rule_is_added_tested_seen_firing_and_removed(visit, live_api, endpoint):
    job = await live_api.job("fail", retry={"maxAttempts": 1})
    page = await visit("/admin/alerts")
    await page.get_by_role("button", name="New rule").click()
    await page.get_by_label("Name", exact=True).fill(job)
    await page.get_by_label("Job", exact=True).fill(job)
    await page.get_by_role("button", name="Add recipient").click()
    first, second = (page.get_by_role("group", name=f"Recipient {n}") for n in (1, 2))
    await first.get_by_label("Channel").select_option("webhook")
    await first.get_by_label("URL").fill(endpoint.on("/hook"))
    await second.get_by_label("Address").fill("nobody")
    await page.get_by_role("button", name="Save rule").click()
    await expect(second.get_by_role("alert")).to_contain_text("one email address")
    await assert_accessible(page)
    await second.get_by_label("Channel").select_option("slack")
    await second.get_by_label("URL").fill(endpoint.on("/slack"))
    await page.get_by_role("button", name="Save rule").click()
    await expect(page.get_by_role("dialog")).to_have_count(0)
    await live_api.finished(await live_api.enqueue(job))

    await endpoint.received(2)
    endpoint.on("/slack", Answer(404), Answer())
    await page.get_by_role("button", name=f"Test {job}").click()
    outcomes = page.get_by_role("dialog").get_by_role("listitem")
    await expect(outcomes).to_contain_text(["Delivered", "HTTP 404"])
    await page.keyboard.press("Escape")
    incident = page.get_by_role("table", name="Incidents").get_by_role("row").filter(has_text=job)
    await expect(incident).to_contain_text("Dead letters: 1")
    await assert_accessible(page)

    await page.get_by_role("button", name=f"Actions for {job}").click()
    await page.get_by_role("menuitem", name="Remove").click()
    await page.get_by_role("button", name="Remove rule").click()
    await expect(incident).to_have_count(0)
    await endpoint.received(6)
