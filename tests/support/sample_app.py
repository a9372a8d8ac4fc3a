"""The jobs of the shared deployment. Most come as an async and a plain twin."""

import asyncio
import functools
import logging
import os
import sys
import threading
import time
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from uuid import UUID

from taskflow import App, Context, PermanentError

app = App()
log = logging.getLogger(__name__)


def twins(function=None, /, **options):
    """The same code as a plain job and as an async one."""
    if function is None:
        return functools.partial(twins, **options)

    @functools.wraps(function)
    async def on_the_loop(**arguments):
        return function(**arguments)

    return {
        "plain": app.job(name=f"plain_{function.__name__}", **options)(function),
        "async": app.job(name=f"async_{function.__name__}", **options)(on_the_loop),
    }


@dataclass
class Order:
    id: UUID
    placed: datetime
    total: Decimal
    receipt: Path
    tags: set[str]


@app.job
async def add(a: int, b: int = 1) -> int:
    return a + b


@app.job
async def anything(value: object = None, **others) -> object:
    return [value, others]


@app.job
def delegate(a: int) -> int:
    return add.enqueue_sync(a).result_sync()


@twins
def double(order: Order) -> Order:
    order.total *= 2
    return order


@twins(queue="mail")
def introduce(ctx: Context) -> list:
    return [ctx.run_id, ctx.job, ctx.queue, ctx.attempt]


@twins
def chatter(ctx: Context, word: str) -> None:
    print("out", word)
    print("err", word, file=sys.stderr)
    log.debug("too quiet")
    log.warning("logged %s", word)
    thread = threading.Thread(target=ctx.log, args=("from a thread",))
    thread.start()
    thread.join()


@twins
def garble(fail: bool) -> str:
    print("a\0b\ud800")
    if fail:
        raise PermanentError("a\0b\ud800")
    return "a\0b\ud800"


@twins(retry_delay="100ms", retry_factor=3)
def flaky(ctx: Context, failures: int) -> int:
    if ctx.attempt <= failures:
        raise ConnectionError(f"down on attempt {ctx.attempt}")
    return ctx.attempt


@app.job(max_attempts=1)
def plain_forever() -> None:
    print(os.getpid())
    try:
        while True:
            time.sleep(0.01)
    finally:
        print("cleaned up")


@app.job(max_attempts=1)
async def async_forever() -> None:
    print(os.getpid())
    try:
        await asyncio.Event().wait()
    finally:
        print("cleaned up")


@app.job(max_attempts=1)
def babble() -> None:
    try:
        while True:
            sys.stdout.write("x" * 250_000 + "\n")
    finally:
        print("cleaned up")


forever = {"plain": plain_forever, "async": async_forever}


@app.job
async def wait_for(file: Path) -> None:
    print("waiting")
    while not await asyncio.to_thread(file.exists):  # noqa: ASYNC110
        await asyncio.sleep(0.02)
