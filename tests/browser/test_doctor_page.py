import secrets

from playwright.async_api import expect

from tests.support.browser import PHONE, assert_accessible


async def test_the_doctor_says_what_to_do_about_a_run_that_nobody_can_take(visit, live_api):
    host = f"host-{secrets.token_hex(4)}"
    run = await live_api.enqueue(await live_api.job(), host=host)
    page = await visit("/admin/doctor", viewport=PHONE)
    await expect(page.get_by_role("tab", name="Doctor")).to_be_in_viewport(ratio=0.9)
    finding = page.get_by_role("listitem").filter(has_text=host)
    await expect(finding).to_contain_text("Problem")
    await expect(finding).to_contain_text("Start a worker there.")
    await assert_accessible(page)

    await live_api.ok("POST", f"runs/{run}/cancel")
    await page.get_by_role("button", name="Check again").click()
    await expect(finding).to_have_count(0)
