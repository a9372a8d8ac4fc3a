"""Ends the server processes that a crash left behind.

They are known by program, user and a mark in their command line. A recorded PID could by now be
anybody's, and would miss the backends of a Postgres whose main process was killed.
"""

import signal
import time
from collections.abc import Collection
from contextlib import suppress

import psutil

GRACE_SECONDS = 5


def end_leftovers(programs: Collection[str], uid: int, mark: str, first: signal.Signals) -> None:
    for signal_number in (first, signal.SIGKILL):
        leftovers = [p for p in _processes() if _matches(p, programs, uid, mark)]
        if not leftovers:
            return
        for process in leftovers:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(signal_number)  # psutil checks that the PID was not reused.
        deadline = time.monotonic() + GRACE_SECONDS
        while any(map(is_alive, leftovers)) and time.monotonic() < deadline:
            time.sleep(0.005)


def is_alive(process: psutil.Process) -> bool:
    """Zombies count as dead: in a container, nothing may ever reap them."""
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def _processes() -> list[psutil.Process]:
    # Not `process_iter`, whose cache can hold the previous owner of a PID.
    processes = []
    for pid in psutil.pids():
        with suppress(psutil.Error):
            processes.append(psutil.Process(pid))
    return processes


def _matches(process: psutil.Process, programs: Collection[str], uid: int, mark: str) -> bool:
    try:
        return (
            process.name() in programs
            and process.uids().real == uid
            and mark in " ".join(process.cmdline())
        )
    except psutil.Error:
        return False
