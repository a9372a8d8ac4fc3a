import csv
import secrets
import sys

from playwright.async_api import expect

from tests.support.browser import PHONE, assert_accessible, until_live

ONCE = {"maxAttempts": 1}


def python(program, *args):
    return {"command": sys.executable, "args": ["-uc", program, *map(str, args)]}


async def downloaded(page, button):
    async with page.expect_download() as download:
        await page.get_by_role("button", name=button).click()
    return (await (await download.value).path()).read_text("utf-8-sig")


async def confirm(page, name):
    await page.get_by_role("dialog").get_by_role("button", name=name).click()


async def test_a_log_arrives_live_in_colour_and_its_text_stays_text(visit, live_api, tmp_path):
    program = r"""
import os, sys, time
print("\x1b[31mred\x1b[0m <script>alert(1)</script>\x1b]0;title\x07\x1b[2J!")
while not os.path.exists(sys.argv[1]): time.sleep(0.02)
print("the second line")
time.sleep(60)
"""
    job = await live_api.job("command", config=python(program, tmp_path / "go"))
    page = await visit(f"/runs/{await live_api.enqueue(job)}", "operator")
    log = page.get_by_role("log")
    await expect(log.get_by_text("red <script>alert(1)</script>!", exact=True)).to_be_visible()
    await expect(log.get_by_text("red", exact=True)).to_have_css("color", "rgb(255, 133, 133)")
    await until_live(page)
    (tmp_path / "go").touch()
    await expect(log).to_contain_text("the second line")
    await assert_accessible(page)

    await page.get_by_role("button", name="Cancel run").click()
    await confirm(page, "Cancel run")
    await expect(page.get_by_role("button", name="Attempt 1 Cancelled")).to_be_visible()


async def test_a_long_log_is_drawn_in_part_and_searched_and_saved_whole(visit, live_api):
    program = r"print('\n'.join(f'line ({n})' for n in range(100_000)))"
    run = await live_api.enqueue(await live_api.job("command", config=python(program)))
    await live_api.finished(run)
    page = await visit(f"/runs/{run}", "viewer")
    log = page.get_by_role("log")
    await log.get_by_text("line (99999)").wait_for()
    await expect(log.get_by_text("line (99999)")).to_be_in_viewport()
    assert await log.locator("time").count() < 200
    await expect(page.get_by_role("button", name="Retry")).to_have_count(0)

    await page.get_by_label("Search the log").fill("E (5000")
    await expect(page.get_by_text("1 of 11")).to_be_visible()
    await page.keyboard.press("Enter")
    await expect(log.locator("[aria-current]")).to_contain_text("line (50000)")
    await expect(log.locator("[aria-current] mark")).to_be_in_viewport()
    await page.get_by_role("button", name="Go to the end").click()
    await expect(log.get_by_text("line (99999)")).to_be_in_viewport()
    assert (await downloaded(page, "Download the log")).count("\n") == 100_000


async def test_every_digit_is_shown_edited_and_replayed(visit, live_api):
    run = await live_api.enqueue(await live_api.job("echo"), payload={"id": 2**53 + 1, "n": "a"})
    page = await visit(f"/runs/{run}", "operator")
    await expect(page.get_by_text("9007199254740993")).to_have_count(2)

    await page.get_by_role("button", name="Edit and retry").click()
    payload = page.get_by_role("textbox", name="Payload")
    await payload.fill((await payload.input_value()).replace('"a"', "9007199254740995"))
    await confirm(page, "Retry with this payload")
    await expect(page.get_by_role("button", name="Attempt 2 Succeeded")).to_be_visible()
    assert (await live_api.finished(run))["result"] == {"id": 2**53 + 1, "n": 2**53 + 3}


async def test_filtered_runs_are_exported_and_cancelled_in_bulk(visit, live_api):
    name = f"=1+1 {secrets.token_hex(3)}"
    config = python("import os; os.kill(os.getpid(), 9)")
    job = await live_api.job("command", name=name, config=config, retry=ONCE)
    dead = (await live_api.finished(await live_api.enqueue(job)))["id"]
    delayed = await live_api.enqueue(job, delayMs=3_600_000)

    page = await visit("/runs", "operator")
    await page.get_by_role("combobox", name="Job").fill(name)
    await page.keyboard.press("Enter")
    await page.get_by_role("button", name="Dead lettered").click()
    await page.get_by_role("button", name="Created").click()
    await page.get_by_role("menuitem", name="Between").click()
    await page.get_by_label("Until").fill("2020-01-01T00:00")
    await confirm(page, "Apply")
    await expect(page.get_by_text("No runs match")).to_be_visible()
    await page.get_by_role("button", name="Created").click()
    await page.get_by_role("menuitem", name="The last hour").click()
    await page.reload()
    await expect(page.get_by_role("row")).to_have_count(2)
    await assert_accessible(page)
    text = await downloaded(page, "Export CSV")
    [row] = csv.DictReader(text.splitlines(), quoting=csv.QUOTE_NONNUMERIC)
    assert (row["id"], row["job"], row["exit_code"]) == (int(dead), f"'{name}", -9)

    await page.get_by_role("button", name="Delayed").click()
    await expect(page.get_by_role("row")).to_have_count(3)
    await page.get_by_label("Select all").check()
    await page.get_by_role("button", name="Cancel", exact=True).click()
    await confirm(page, "Cancel 1 unfinished run")
    assert (await live_api.finished(delayed))["status"] == "cancelled"


async def test_dead_letters_are_retried_and_purged(visit, live_api, tmp_path):
    config = python("import sys; open(sys.argv[1])", tmp_path / "fixed")
    job, other = (
        await live_api.job("command", config=config, retry=ONCE),
        await live_api.job("fail", retry=ONCE),
    )
    runs = [await live_api.enqueue(name) for name in (job, job, other)]
    for run in runs:
        await live_api.finished(run)
    page = await visit(f"/dead-letters?view=runs&job={job}", "operator", viewport=PHONE)
    await expect(page.get_by_role("row")).to_have_count(3)
    await assert_accessible(page)

    (tmp_path / "fixed").touch()
    await page.get_by_role("button", name=f"Retry run {runs[0]}").click()
    await expect(page.get_by_role("row")).to_have_count(2)
    assert (await live_api.finished(runs[0]))["status"] == "succeeded"

    await page.get_by_role("button", name="Purge all").click()
    await confirm(page, "Purge all dead letters")
    await expect(page.get_by_text("No dead letters match")).to_be_visible()
    assert await live_api.ids("dlq", job=other) == [runs[2]]
