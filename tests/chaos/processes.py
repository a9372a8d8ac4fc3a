"""The harness's own descendants, which are the only processes that it signals."""

import contextlib
import ctypes
import os
import signal
import time

import psutil

from taskflow.infrastructure.embedded.leftovers import is_alive

_PR_SET_CHILD_SUBREAPER = 36


@contextlib.contextmanager
def owning_orphans():
    """An orphan becomes this process's child, so none escapes the check or outlives the block."""
    if ctypes.CDLL(None, use_errno=True).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0):
        raise OSError(ctypes.get_errno(), "cannot adopt orphans")
    try:
        yield
    finally:
        deadline = time.monotonic() + 10
        while (left := descendants()) and time.monotonic() < deadline:
            send(signal.SIGKILL, left)
            time.sleep(0.02)
        bury_orphans()


def descendants():
    return [*filter(is_alive, psutil.Process().children(recursive=True))]


def family(pid):
    """A child of the harness, with its descendants."""
    with contextlib.suppress(psutil.NoSuchProcess):
        if pid and (head := psutil.Process(pid)).ppid() == os.getpid():
            return [head, *head.children(recursive=True)]
    return []


def send(number, processes):
    """Returns those that got it. psutil checks that an ID has not passed to another process."""
    reached = []
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.send_signal(number)
            reached.append(process)
    return reached


def bury_orphans(but=()):
    for child in psutil.Process().children():
        if child.pid not in but:
            with contextlib.suppress(ChildProcessError):
                os.waitpid(child.pid, os.WNOHANG)


def role(process):
    """Of one of a worker's descendants."""
    with contextlib.suppress(psutil.Error):
        command = " ".join(process.cmdline())
        if "forkserver" in command:
            is_forked = "forkserver" in " ".join(psutil.Process(process.ppid()).cmdline())
            return "child" if is_forked else "fork-server"
        marks = {"processes.executor": "executor", "process_groups": "reaper", "note ": "command"}
        return next((name for mark, name in marks.items() if mark in command), process.name())
    return None
