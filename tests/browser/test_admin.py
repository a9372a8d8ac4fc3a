import secrets

from playwright.async_api import expect

from tests.support.browser import assert_accessible
from tests.support.rest import PASSWORD


async def choose(page, name, action):
    await page.get_by_role("button", name=f"Actions for {name}").click()
    await page.get_by_role("menuitem", name=action).click()


async def test_a_user_is_added_promoted_given_a_password_and_removed(visit, live_api):
    email = f"{secrets.token_hex(4)}@example.com"
    page = await visit("/admin")
    row = page.get_by_role("row").filter(has_text=email)
    await page.get_by_role("button", name="New user").click()
    await page.get_by_label("Email").fill(email)
    await page.get_by_label("Password").fill(PASSWORD)
    await page.get_by_label("Repeat it").fill(PASSWORD)
    await assert_accessible(page)
    await page.get_by_role("button", name="Add user").click()
    await expect(row).to_contain_text("Viewer")

    await choose(page, email, "Change role")
    await page.get_by_label("Role", exact=True).select_option("operator")
    await page.get_by_role("button", name="Save").click()
    await expect(page.get_by_role("dialog")).to_have_count(0)
    await expect(row).to_contain_text("Operator")

    await choose(page, email, "Reset password")
    await page.get_by_label("New password").fill("another password")
    await page.get_by_label("Repeat it").fill("another password")
    await page.keyboard.press("Enter")
    await expect(page.get_by_role("dialog")).to_have_count(0)
    await live_api.ok("POST", "auth/login", {"email": email, "password": "another password"})

    await choose(page, email, "Remove")
    await page.get_by_role("button", name="Remove user").click()
    await expect(row).to_have_count(0)


async def test_a_secret_is_stored_never_replaced_by_accident_and_removed(visit):
    name = f"0-{secrets.token_hex(3)}"
    page = await visit("/admin/users")
    row = page.get_by_role("row").filter(has_text=name)
    await page.get_by_role("tab", name="Secrets").click()

    async def add():
        await page.get_by_role("button", name="New secret").click()
        await page.get_by_label("Name", exact=True).fill(name)
        await page.get_by_label("Value").fill("hunter2")
        await page.get_by_role("button", name="Save secret").click()

    await add()
    await expect(row).to_contain_text(f"${{secret:{name}}}")
    await assert_accessible(page)
    await add()
    await expect(page.get_by_role("alert")).to_contain_text("is taken")
    await page.keyboard.press("Escape")
    await choose(page, name, "Remove")
    await page.get_by_role("button", name="Remove secret").click()
    await expect(row).to_have_count(0)


async def test_defaults_are_checked_saved_and_reset(visit, live_api):
    # The longest delay is one that no other test's runs reach.
    page = await visit("/admin/defaults")
    save = page.get_by_role("button", name="Save defaults")
    await page.get_by_label("Longest delay").fill("2h")
    await page.get_by_label("Priority").fill("101")
    await save.click()
    await expect(page.get_by_label("Priority")).to_have_attribute("aria-invalid", "true")
    await assert_accessible(page)
    await page.get_by_label("Priority").fill("")
    await save.click()
    await expect(page.get_by_text("Saved the defaults")).to_be_visible()
    assert (await live_api.ok("GET", "config"))["retry"] == {"maxDelayMs": 7_200_000}

    await page.reload()
    await expect(page.get_by_label("Longest delay")).to_have_value("2h")
    await page.get_by_label("Longest delay").fill("")
    await save.click()
    await expect(page.get_by_text("Saved the defaults")).to_be_visible()
    assert (await live_api.ok("GET", "config"))["retry"] == {}


async def test_an_operator_is_offered_nothing_here(visit):
    page = await visit("/admin/secrets", "operator")
    await expect(page.get_by_text("This page is for admins")).to_be_visible()
    await expect(page.get_by_role("tab")).to_have_count(0)
