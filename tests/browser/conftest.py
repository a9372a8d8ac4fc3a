"""Chromium against the shared deployment. A test looks only at what it made itself."""

import os
import shutil
import subprocess
import sys

import httpx
import pytest
from playwright.async_api import async_playwright, expect

from taskflow.infrastructure.instances import local_server
from tests.support.browser import ROLES, Visitor, email_of
from tests.support.fleet import ROOT
from tests.support.rest import PASSWORD, bearer
from tests.support.waiting import PATIENCE

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)

expect.set_options(timeout=PATIENCE * 1000)


@pytest.fixture(scope="session")
def dashboard():
    """Built from the sources as they are now."""
    subprocess.run([sys.executable, ROOT / "frontend/toolchain.py", "build"], check=True)


@pytest.fixture(scope="session")
def chromium():
    if CHROMIUM is None:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("the browser tests need Chromium, and there is no `chromium` on PATH")
    return CHROMIUM


@pytest.fixture(scope="session")
def site(deployment):
    return deployment.processes[0].url


@pytest.fixture(scope="session")
def tokens(deployment, site):
    """A user of each role, named by `email_of`. No test may change one."""
    admin = bearer(local_server(deployment.settings.home)[1])
    found = {}
    with httpx.Client(
        base_url=f"{site}/api/v1", headers=admin, timeout=PATIENCE, trust_env=False
    ) as http:
        for role in ROLES:
            login = {"email": email_of(role), "password": PASSWORD}
            http.post("users", json=login | {"role": role}).raise_for_status()
            found[role] = http.post("auth/login", json=login).json()["token"]
    return found


@pytest.fixture
async def visit(chromium, dashboard, site, tokens):
    """`await visit("/queues", "viewer")` is a page in a browser profile of its own.

    With the role None nobody is logged in. Other options are those of Playwright's `new_context`.
    A console error, a breach of the content security policy or a request to another host fails
    the test.
    """
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=chromium)
        visitor = Visitor(browser)

        async def open_page(path, role="admin", *, base_url=site, **options):
            return await visitor.open(base_url, path, role and tokens[role], **options)

        yield open_page
        complaints = list(visitor.complaints)
        await browser.close()
    assert not complaints


@pytest.fixture
async def page(visit):
    """As the admin, and not yet at any address."""
    return await visit(None)
