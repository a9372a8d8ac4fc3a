from playwright.async_api import expect

from tests.support.browser import assert_accessible, until_live

SCRIPT = """
echo '::progress 1/4 <b>packing</b>'; until [ -e "$1/on" ]; do sleep 0.02; done
echo '::progress 3/4 sending'; until [ -e "$1/off" ]; do sleep 0.02; done
"""


async def test_the_bar_follows_a_run_and_goes_when_it_ends(visit, live_api, tmp_path):
    config = {"command": SCRIPT, "args": [str(tmp_path)], "shell": True}
    run = await live_api.enqueue(await live_api.job("command", config=config))
    page = await visit(f"/runs/{run}", "viewer")
    bar = page.get_by_role("progressbar", name="Progress")
    await expect(bar).to_have_attribute("aria-valuenow", "25")
    await expect(page.get_by_text("<b>packing</b>", exact=True)).to_be_visible()
    await until_live(page)
    (tmp_path / "on").touch()
    await expect(page.get_by_text("3 of 4 · 75%")).to_be_visible()
    await assert_accessible(page)
    (tmp_path / "off").touch()
    await expect(bar).to_have_count(0)
