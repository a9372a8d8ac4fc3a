"""The dashboard in headless Chromium, with an empty cache."""

import asyncio
import shutil
import time

from playwright.async_api import async_playwright, expect

from tests.bench.features.pages import seed
from tests.bench.processes import STEP_TIMEOUT, BenchError
from tests.bench.stack import stack
from tests.bench.targets import Row
from tests.support.browser import Visitor

FINISHED = 1_000_000
QUEUED = 100_000
LINES = 100_000
PAGES = {
    "Overview": "/",
    "Jobs": "/jobs",
    "A job": "/jobs/job-1",
    "Runs": "/runs",
    "A run": "/runs/1000",
    "Queues": "/queues",
    "Dead letters": "/dead-letters",
    "Workers": "/workers",
}

ROWS = [
    *(Row(f"{page}, until nothing is loading", page, " ms") for page in PAGES),
    Row(f"A log of {LINES:,} lines, until all have arrived", "log", " ms"),
    Row("Scrolling it by 400 px a frame", "scrolling", " frames/s"),
]

_SHOWN = """() => document.querySelector("main h1") && !document.querySelector("[data-loading]")
    && performance.now()"""
_SCROLL = """async () => {
    const pane = document.querySelector("[role=log]");
    const frame = () => new Promise(requestAnimationFrame);
    pane.scrollIntoView();
    pane.scrollTop = 1;
    const first = await frame();
    let last;
    for (let n = 0; n < 240; n++) {
        pane.scrollTop += 400;
        last = await frame();
    }
    return 240000 / (last - first);
}"""


def measure(trials):
    with stack(trials) as ours:
        seed(ours, FINISHED, QUEUED)
        ours.worker(1, "--queues", "default", TASKFLOW_ALLOW_COMMANDS="true")
        run = ours.client.commands.run(["seq", str(LINES)])
        ours.client.runs.wait(run.id, STEP_TIMEOUT)
        return asyncio.run(_browse(ours, run.id))


async def _browse(ours, run_id):
    figures = {}
    async with async_playwright() as playwright:
        visitor = Visitor(
            await playwright.chromium.launch(executable_path=shutil.which("chromium"))
        )
        for name, path in PAGES.items():
            page = await visitor.open(ours.url, path, ours.token)
            figures[name] = await (await page.wait_for_function(_SHOWN)).json_value()
            await page.context.close()
        began = time.perf_counter()
        page = await visitor.open(ours.url, f"/runs/{run_id}", ours.token)
        await expect(page.get_by_text(f"{LINES:,} lines", exact=True)).to_be_visible(timeout=60_000)
        figures["log"] = (time.perf_counter() - began) * 1000
        figures["scrolling"] = await page.evaluate(_SCROLL)
    if visitor.complaints:
        raise BenchError(f"a page complained: {visitor.complaints[0]}")
    return figures
