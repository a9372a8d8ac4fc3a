import secrets

from playwright.async_api import expect

from tests.support.browser import assert_accessible
from tests.support.rest import bearer


async def test_a_key_is_created_revoked_and_found_in_the_audit_log(visit, live_api):
    name, job = f"key-{secrets.token_hex(4)}", await live_api.job()
    page = await visit("/admin/keys")
    await page.get_by_role("button", name="New key").click()
    await page.get_by_label("Name").fill(name)
    await page.get_by_label("Limit to jobs").fill("missing")
    await page.get_by_label("Expires after").fill("90d")
    await page.get_by_role("button", name="Create key").click()
    await expect(page.get_by_role("alert")).to_contain_text("no job 'missing'")
    await page.get_by_label("Limit to jobs").fill(f"{job}\n")
    await page.get_by_role("button", name="Create key").click()
    headers = bearer(await page.get_by_role("dialog").locator("pre").inner_text())
    assert (await live_api.ok("GET", "me", headers=headers))["key"] == name
    await page.get_by_role("button", name="Done").click()
    row = page.get_by_role("row").filter(has_text=name)
    await expect(row).to_contain_text(job)
    await assert_accessible(page)

    await page.get_by_role("button", name=f"Actions for {name}").click()
    await page.get_by_role("menuitem", name="Revoke").click()
    await page.get_by_role("button", name="Revoke key").click()
    await expect(row).to_contain_text("Revoked")
    assert await live_api.refusal("GET", "me", headers=headers) == (401, None)

    await page.get_by_role("tab", name="Audit").click()
    await page.get_by_label("Who, action or subject").fill(f"{name} revoke")
    await expect(page.get_by_role("row")).to_have_count(2)
    await assert_accessible(page)
    await page.get_by_role("button", name="key.revoke").click()
    await expect(page.get_by_role("dialog")).to_contain_text(job)
