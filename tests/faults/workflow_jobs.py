"""A step that keeps its own record of the order in which runs started and ended."""

import asyncio
from pathlib import Path

from taskflow import App, Context, PermanentError
from tests.faults.ledger import Ledger

app = App()
job = app.job(retry_delay="10ms", max_attempts=20)
ledger = Ledger(Path())


@job
async def node(ctx: Context, fails: bool = False):
    with Path("order.ledger").open("ab", buffering=0) as order:  # noqa: ASYNC230
        order.write(f"start {ctx.run_id}\n".encode())
        with ledger.entry(ctx):
            await asyncio.sleep(0.02)
        order.write(f"end {ctx.run_id}\n".encode())
    if fails and not ledger.is_open("mended"):
        raise PermanentError("broken")
