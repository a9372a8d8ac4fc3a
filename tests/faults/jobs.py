"""The app that the fault tests run. Its handlers find the ledger in the worker's folder."""

import asyncio
import contextlib
import ctypes
import os
import resource
import signal
import sys
import time
from pathlib import Path

from taskflow import App, Context
from tests.faults.ledger import Ledger

app = App()
job = app.job(retry_delay="10ms", timeout="6h")
ledger = Ledger(Path())


@app.on_startup
def die_if_doomed():
    if doom := next(Path().glob("doom-*"), None):
        doom.unlink()
        os.kill(os.getppid() if "parent" in doom.name else os.getpid(), signal.SIGKILL)
        _block_until("never")


@job
async def noop():
    pass


@job
async def quick(ctx: Context, seconds: float = 0):
    with ledger.entry(ctx):
        await asyncio.sleep(seconds)


@job
async def hold(ctx: Context, gate: str = "go", failures: int = 0):
    with ledger.entry(ctx):
        if ctx.attempt <= failures:
            raise RuntimeError("not yet")
        while not ledger.is_open(gate):  # noqa: ASYNC110
            await asyncio.sleep(0.02)
    return ctx.attempt


@job
def hold_in_process(ctx: Context, gate: str = "go"):
    with ledger.entry(ctx):
        _block_until(gate)
    return ctx.attempt


@job
async def block_the_loop(ctx: Context, gate: str = "go"):
    with ledger.entry(ctx):
        _block_until(gate)


@job
async def spin(ctx: Context):
    with ledger.entry(ctx):
        while True:
            pass


@job
async def hold_the_gil(ctx: Context):
    with ledger.entry(ctx):
        _sleep_with_the_gil()


@job
def hold_the_gil_in_process(ctx: Context):
    with ledger.entry(ctx):
        _sleep_with_the_gil()


@job(isolation="shared")
def hold_in_thread(ctx: Context):
    with ledger.entry(ctx):
        _block_until("never")


@job
async def ignore_cancellation(ctx: Context):
    with ledger.entry(ctx):
        while True:
            with contextlib.suppress(asyncio.CancelledError):
                await asyncio.sleep(60)


@job
async def leave_a_blocker_behind(ctx: Context):
    def block_once_asked():
        if ledger.is_open("block"):
            _block_until("never")
        loop.call_later(0.02, block_once_asked)

    with ledger.entry(ctx):
        loop = asyncio.get_running_loop()
        loop.call_soon(block_once_asked)


@job
async def misbehave(ctx: Context, how: str):
    async def in_a_task():
        sys.exit(3)

    with ledger.entry(ctx):
        if how == "exit in a task":
            await asyncio.create_task(in_a_task())
        _misbehave(how)


@job(isolation="process")
async def misbehave_apart(ctx: Context, how: str):
    await misbehave(ctx, how)


@job
def misbehave_in_process(ctx: Context, how: str):
    with ledger.entry(ctx):
        _misbehave(how)


@job(max_attempts=1)
async def allocate_and_raise():
    _allocate_and_raise()


@job(max_attempts=1)
def allocate_and_raise_in_process():
    _allocate_and_raise()


def _block_until(gate):
    while not ledger.is_open(gate):
        time.sleep(0.02)


def _sleep_with_the_gil():
    while True:
        ctypes.PyDLL(None).sleep(60)


def _misbehave(how):
    if how == "abort":
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        os.abort()
    elif how == "exit":
        sys.exit(3)
    elif how == "ask for too much memory":
        bytearray(2**60)
    elif how == "be killed for memory":
        # What the kernel does, without starving the machine first.
        os.kill(os.getpid(), signal.SIGKILL)


def _allocate_and_raise():
    ballast = b"x" * 200_000
    print("allocated")
    raise ValueError(len(ballast))
