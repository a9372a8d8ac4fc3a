import secrets

import pytest
from playwright.async_api import expect

from tests.support.browser import PHONE, assert_accessible, until_live


@pytest.fixture
async def name(live_api):
    """It sorts first, so it is on the first page however many queues other tests have made."""
    name = f"0-{secrets.token_hex(3)}"
    yield name
    await live_api.delete(f"queues/{name}")


def row_of(page, name):
    return page.get_by_role("row").filter(has_text=name)


async def choose(page, name, action):
    await page.get_by_role("button", name=f"Actions for {name}").click()
    await page.get_by_role("menuitem", name=action).click()


async def test_a_queue_is_created_edited_and_removed(visit, live_api, name):
    page = await visit("/queues", "operator")
    await page.get_by_role("button", name="New queue").click()
    await page.get_by_label("Name").fill(name)
    await page.get_by_label("Runs at once").fill("0")
    await page.get_by_label("Rate limit").fill("100")
    await page.get_by_label("Period").fill("1m")
    await expect(page.get_by_label("Template")).to_have_count(0)
    await page.get_by_role("button", name="Create queue").click()
    await expect(page.get_by_label("Runs at once")).to_have_attribute("aria-invalid", "true")
    await expect(page.get_by_label("Runs at once")).to_be_focused()
    await assert_accessible(page)
    await page.get_by_label("Runs at once").fill("4")
    await page.keyboard.press("Enter")
    await expect(row_of(page, name)).to_contain_text("4 at once100 per 1m")

    await choose(page, name, "Edit")
    await live_api.ok("PATCH", f"queues/{name}", {"timeoutMs": 5000})
    await page.get_by_label("Runs at once").fill("")
    await page.get_by_role("button", name="Save").click()
    await expect(page.get_by_text(f"Saved {name}")).to_be_visible()
    saved = await live_api.ok("GET", f"queues/{name}")
    assert (saved["maxParallel"], saved["timeoutMs"], saved["rate"]["perMs"]) == (None, 5000, 60000)

    await choose(page, name, "Remove")
    await page.get_by_role("button", name="Remove queue").click()
    await expect(row_of(page, name)).to_have_count(0)


async def test_a_paused_queue_fills_up_live_and_is_cleared(visit, live_api, name):
    job = await live_api.job(queue=name)
    page = await visit("/queues")
    await until_live(page)
    await page.get_by_role("button", name=f"Pause {name}").click()
    await expect(row_of(page, name)).to_contain_text("Paused")
    runs = [await live_api.enqueue(job) for _ in range(3)]
    await expect(row_of(page, name).get_by_role("cell").nth(1)).to_have_text("3")
    await assert_accessible(page)

    await choose(page, name, "Remove")
    await page.get_by_role("button", name="Remove queue").click()
    await expect(page.get_by_role("alert")).to_contain_text("uses this queue")
    await page.keyboard.press("Escape")
    await expect(page.get_by_role("button", name=f"Actions for {name}")).to_be_focused()

    for key in ("Enter", "ArrowDown", "Enter"):
        await page.keyboard.press(key)
        await expect(page.locator("[role=menuitem]:focus, dialog :focus")).to_have_count(1)
    await page.get_by_role("button", name="Clear queue").click()
    await expect(page.get_by_text("Cancelled 3 runs")).to_be_visible()
    assert (await live_api.finished(runs[0]))["status"] == "cancelled"


async def test_a_viewer_on_a_phone_is_offered_no_controls(visit, live_api, name):
    await live_api.ok("POST", "queues", {"name": name})
    page = await visit("/queues", "viewer", viewport=PHONE)
    await expect(row_of(page, name)).to_be_visible()
    await expect(page.get_by_role("table").get_by_role("button")).to_have_count(0)
    await expect(page.get_by_role("button", name="New queue")).to_have_count(0)
    await assert_accessible(page)
