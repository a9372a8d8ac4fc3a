"""Handlers that steer their runs, once for each place that a handler can run in, with hooks."""

import asyncio
import os
import time
from pathlib import Path

from taskflow import App, Context, RetryAfter, Snooze

app = App()
resources = []
MODES = ["loop", "thread", "child", "child_loop"]


def everywhere(**options):
    """The function is a generator, which yields wherever it would wait."""

    def declare(steps):
        async def on_a_loop(ctx: Context, gate: str = ""):
            for _ in steps(ctx, gate):
                await asyncio.sleep(0.01)

        def plain(ctx: Context, gate: str = ""):
            for _ in steps(ctx, gate):
                time.sleep(0.01)

        functions = [on_a_loop, plain, plain, on_a_loop]
        for mode, function in zip(MODES, functions, strict=True):
            isolation = "process" if mode.startswith("child") else "shared"
            app.job(name=f"{mode}_{steps.__name__}", isolation=isolation, **options)(function)

    return declare


def note(event):
    with Path("hooks.ledger").open("a") as ledger:
        ledger.write(f"{os.getpid()} {event}\n")


@app.on_startup
def open_plain():
    if Path("broken").exists():
        raise ConnectionError("the warehouse is down")
    resources.append("plain")
    note("open plain")


@app.on_startup
async def open_async():
    resources.append(asyncio.get_running_loop())
    note("open async")


@app.on_shutdown
def close_plain():
    note("close plain")


@app.on_shutdown
def close_badly():
    raise OSError("already closed")


@app.on_shutdown
async def close_async():
    await asyncio.sleep(0.05)
    note("close async" if resources[1] is asyncio.get_running_loop() else "on another loop")


@app.around
def report_errors(ctx):
    try:
        yield
    except Exception as error:
        ctx.log("reported %s", error)


@everywhere()
def count(ctx, gate):
    for done in range(50_001):
        ctx.progress(done, 100_000, f"row {done}\0")
    while not Path(gate).exists():
        yield


@everywhere(max_attempts=1)
def snooze(ctx, gate):
    yield
    ctx.log("%d spent", ctx.failures)
    raise Snooze("10ms" if ctx.attempt < 3 else "1h")


@everywhere(max_attempts=2, retry_delay="1ms", max_retry_delay="1ms")
def retry_later(ctx, gate):
    yield
    raise RetryAfter(gate, "rate limited")


@everywhere(max_attempts=1)
def wind_up(ctx, gate):
    while not ctx.cancelled:
        ctx.progress(1)
        yield
    for _ in range(10):
        yield
    ctx.log("wound up with %s", resources[0])


@everywhere(max_attempts=1)
def look_and_go_on(ctx, gate):
    while True:
        ctx.progress(ctx.cancelled)
        yield
