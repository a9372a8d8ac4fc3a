import secrets

import pytest
from playwright.async_api import expect

from tests.support.browser import ROLES, assert_accessible, email_of, log_in, until_live
from tests.support.rest import PASSWORD

NO_CHARTS = {"content_type": "text/javascript", "body": "export default () => null"}


def account(page):
    return page.get_by_role("button", name="Account")


@pytest.fixture
def new_server(fleet):
    return fleet.server("--no-worker")


async def test_the_printed_link_sets_up_the_first_admin_once(new_server, visit):
    link = new_server.wait_for_output(r"Set up: +(\S+)\n")[1]
    page = await visit("/", None, base_url=new_server.url)
    await expect(page.get_by_text("There is no admin yet")).to_be_visible()
    await page.goto(link)
    await page.get_by_label("Email").fill("ada@example.com")
    await page.get_by_label("Password").fill(PASSWORD)
    await page.get_by_label("Repeat it").fill(PASSWORD)
    await assert_accessible(page)
    await page.get_by_role("button", name="Create admin").click()
    await expect(account(page)).to_contain_text("ada@example.com")
    assert page.url == f"{new_server.url}/"

    latecomer = await visit(link, None, base_url=new_server.url)
    await expect(latecomer.get_by_role("heading", name="Log in")).to_be_visible()


async def test_each_role_logs_in_at_the_address_that_it_asked_for(visit):
    page = await visit("/queues", None)
    await log_in(page, "nobody@example.com")
    await expect(page.get_by_role("alert")).to_have_text("the email or the password is wrong")
    for role in ROLES:
        await log_in(page, email_of(role))
        await expect(page.get_by_role("heading", name="Queues")).to_be_visible()
        admin_link = page.get_by_role("link", name="Admin", exact=True)
        await expect(admin_link).to_have_count(int(role == "admin"))
        await account(page).click()
        await page.get_by_role("menuitem", name="Log out").click()


async def test_a_session_outlives_its_password_and_ends_with_its_user(visit, live_api):
    email = f"{secrets.token_hex(4)}@example.com"
    await live_api.ok("POST", "users", {"email": email, "password": PASSWORD})
    page = await visit("/queues", None)
    await log_in(page, email)
    await account(page).click()
    await page.get_by_role("menuitem", name="Change password").click()
    await page.get_by_label("Current password").fill(PASSWORD)
    await page.get_by_label("New password").fill("another password")
    await page.get_by_label("Repeat it").fill("another password")
    await page.keyboard.press("Enter")
    await expect(page.get_by_text("Password changed")).to_be_visible()
    await page.reload()
    await until_live(page)

    await live_api.ok("DELETE", f"users/{email}")
    await expect(page.get_by_role("heading", name="Log in")).to_be_visible()


async def test_the_chosen_theme_is_set_before_the_app_loads(page):
    await page.goto("/queues")
    await account(page).click()
    await page.get_by_role("menuitemradio", name="Dark theme").click()
    await page.route("**/assets/*.js", lambda route: route.fulfill(content_type="text/javascript"))
    await page.reload()
    await expect(page.locator("body")).to_have_css("background-color", "rgb(13, 14, 18)")


async def test_the_page_catches_up_after_a_lost_connection_and_after_a_pause(page, live_api):
    sockets, is_up = [], True

    async def relay(socket):
        if is_up:
            socket.connect_to_server()
            sockets.append(socket)
        else:
            await socket.close()

    async def new_queue():
        name = f"0-{secrets.token_hex(3)}"
        await live_api.ok("POST", "queues", {"name": name})
        return page.get_by_role("link", name=name)

    await page.route_web_socket("**/socket.io/**", relay)
    await page.goto("/queues")
    await until_live(page)
    is_up = False
    await sockets[0].close()
    await expect(page.get_by_text("Live updates are offline")).to_be_visible()
    missed = await new_queue()
    is_up = True
    await until_live(page)
    await expect(missed).to_be_visible()

    await page.get_by_role("button", name="Pause live refresh").click()
    await expect(page.get_by_role("status", name="Live updates")).to_have_text("Paused")
    held = await new_queue()
    await page.get_by_role("button", name="Resume live refresh").click()
    await expect(held).to_be_visible()


@pytest.mark.parametrize("path", ["/", "/queues"])
async def test_the_first_load_is_under_250_kb(page, path):
    # The chart library follows once a page is on show, and does not count.
    await page.route("**/assets/plot-*.js", lambda route: route.fulfill(**NO_CHARTS))
    await page.goto(path)
    await until_live(page)
    await page.wait_for_load_state("networkidle")
    sizes = await page.evaluate(
        """performance.getEntries()
            .filter((entry) => entry.encodedBodySize && !entry.name.includes("/api/"))
            .map((entry) => entry.encodedBodySize)"""
    )
    assert 50_000 < sum(sizes) < 250_000
