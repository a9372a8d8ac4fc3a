"""The app that the workers run. Its handlers find the ledger in the worker's folder."""

import asyncio
import functools
import time
from pathlib import Path

from taskflow import App, Context
from tests.chaos import rules
from tests.chaos.ledger import Writer
from tests.faults.ledger import Ledger

app = App()
job = app.job(max_attempts=rules.MAX_ATTEMPTS, retry_delay="20ms", backoff="fixed", timeout="1h")
gates = Ledger(Path())


@functools.cache
def ledger():
    return Writer(Path())


def _end(ctx, tag, failures=0):
    if not ledger().end(ctx.run_id, ctx.attempt, tag, failures):
        raise RuntimeError("as planned")
    return ctx.attempt


async def on_the_loop(ctx: Context, tag: int = 0, failures: int = 0, seconds: float = 0, key=0):
    ledger().note("start", ctx.run_id, ctx.attempt, tag)
    if seconds:
        await asyncio.sleep(seconds)
    return _end(ctx, tag, failures)


@job
def plain(ctx: Context, tag: int, failures: int = 0, seconds: float = 0):
    ledger().note("start", ctx.run_id, ctx.attempt, tag)
    time.sleep(seconds)
    return _end(ctx, tag, failures)


@job
async def straggler(ctx: Context, tag: int):
    """Each attempt ends when the harness says so."""
    ledger().note("start", ctx.run_id, ctx.attempt, tag)
    own_gates = ctx.run_id, f"{ctx.run_id}-{ctx.attempt}"
    with gates.entry(ctx):
        while not any(map(gates.is_open, (*own_gates, "healed"))):  # noqa: ASYNC110
            await asyncio.sleep(0.02)
    return _end(ctx, tag)


for name in ("bulk", "async", "step", *rules.SCHEDULES):
    job(name=name)(on_the_loop)
job(name="narrow", concurrency=rules.CONCURRENCY)(on_the_loop)
job(name="keyed", key="key", key_concurrency=1)(on_the_loop)
job(name="paced", rate=f"{rules.RATE_COUNT}/{rules.RATE_SECONDS}s")(on_the_loop)
