"""Jobs under every kind of limit, as async and plain twins that leave their times in the ledger."""

import asyncio
import time
from pathlib import Path

from taskflow import App, Context, Snooze
from tests.faults.ledger import Ledger

app = App()
ledger = Ledger(Path())

_BEAT = 0.01
LIMITS = {
    "narrow": {"concurrency": 2},
    "paced": {"rate": "4/500ms"},
    "ordered": {"key": "customer", "key_concurrency": 1},
    "keyed": {"key": "customer", "key_concurrency": 2, "key_rate": "2/400ms"},
    "queued": {"queue": "tight"},
    "combined": {
        "queue": "tight",
        "concurrency": 2,
        "rate": "5/500ms",
        "key": "customer",
        "key_concurrency": 1,
    },
}


def _beats(ctx, seconds, failures, snoozes):
    """A killed attempt cannot say that it ended, so each says all along that it is alive."""
    ledger.beat(ctx)
    until = time.monotonic() + seconds
    while time.monotonic() < until:
        yield _BEAT
        ledger.beat(ctx)
    if ctx.attempt <= failures:
        raise RuntimeError("not yet")
    if ctx.attempt <= failures + snoozes:
        raise Snooze("30ms")


async def on_the_loop(ctx: Context, customer: int, seconds: float, failures=0, snoozes=0):
    for pause in _beats(ctx, seconds, failures, snoozes):
        await asyncio.sleep(pause)


def plain(ctx: Context, customer: int, seconds: float, failures=0, snoozes=0):
    for pause in _beats(ctx, seconds, failures, snoozes):
        time.sleep(pause)


job = app.job(retry_delay="30ms", backoff="fixed", max_attempts=50)
for name, limits in LIMITS.items():
    job(name=f"async_{name}", **limits)(on_the_loop)
    job(name=f"plain_{name}", **limits)(plain)
