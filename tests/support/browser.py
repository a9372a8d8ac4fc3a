"""Opens pages, and notes whatever a page should never do."""

import re
from urllib.parse import urlsplit

from playwright.async_api import expect

from tests.support.fleet import ROOT
from tests.support.rest import PASSWORD
from tests.support.waiting import PATIENCE

ROLES = ("viewer", "operator", "admin")
PHONE = {"width": 390, "height": 844}

# Chromium logs every refusal by the API as an error, although the page deals with it.
_REFUSAL = re.compile(r"Failed to load resource: the server responded with a status of 4\d\d")
_REPORT_VIOLATIONS = """addEventListener("securitypolicyviolation",
    (event) => console.error(`CSP: ${event.violatedDirective} ${event.blockedURI}`))"""


def email_of(role):
    return f"{role}@dashboard.test"


class Visitor:
    def __init__(self, browser):
        self._browser = browser
        self.complaints = []

    async def open(self, base_url, path, token, **options):
        stored = [{"name": "taskflow.token", "value": token}] if token else []
        state = {"cookies": [], "origins": [{"origin": base_url, "localStorage": stored}]}
        defaults = {"viewport": {"width": 1440, "height": 900}, "locale": "en-US"}
        context = await self._browser.new_context(
            base_url=base_url, storage_state=state, **defaults | options
        )
        context.set_default_timeout(PATIENCE * 1000)
        await context.add_init_script(_REPORT_VIOLATIONS)

        def check_host(request):
            if urlsplit(request.url.removeprefix("blob:")).netloc != urlsplit(base_url).netloc:
                self.complaints.append(f"a request to {request.url}")

        page = await context.new_page()
        page.on("request", check_host)
        page.on("websocket", check_host)
        page.on("console", self._check_message)
        page.on("pageerror", lambda error: self.complaints.append(error.stack or error.message))
        if path:
            await page.goto(path)
        return page

    def _check_message(self, message):
        is_refusal = _REFUSAL.match(message.text) and "/api/v1/" in message.location["url"]
        if message.type == "error" and not is_refusal:
            self.complaints.append(message.text)


async def log_in(page, email, password=PASSWORD):
    await page.get_by_label("Email").fill(email)
    await page.get_by_label("Password").fill(password)
    await page.get_by_role("button", name="Log in").click()


async def until_live(page):
    await expect(page.get_by_role("status", name="Live updates")).to_have_text("Live")


async def assert_accessible(page):
    """axe finds nothing serious in either theme, and the page does not scroll sideways."""
    await expect(page.locator("[data-loading]")).to_have_count(0)
    await page.evaluate((ROOT / "frontend/node_modules/axe-core/axe.min.js").read_text())
    for scheme in ("dark", "light"):
        await page.emulate_media(color_scheme=scheme)
        found = await page.evaluate(
            "axe.run({preload: false, resultTypes: ['violations']}).then((all) => all.violations)"
        )
        serious = [
            f"{violation['id']}: {node['html']} {node['failureSummary']}"
            for violation in found
            if violation["impact"] in ("serious", "critical")
            for node in violation["nodes"]
        ]
        assert not serious, f"in the {scheme} theme:\n" + "\n".join(serious)
    assert await page.evaluate("document.documentElement.scrollWidth <= innerWidth")
