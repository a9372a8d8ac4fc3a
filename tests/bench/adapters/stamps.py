"""The body of every Python handler: it tells the harness when it started, through a file."""

import os
import time
from pathlib import Path

# The payload of a job whose start nobody times. Any other payload is the time of its enqueue.
UNTIMED = 0

_first = True


def microseconds():
    """Read the wall clock, the only one that Python and Node share on every platform."""
    return time.time_ns() // 1000


def stamp(enqueued):
    """Record the start of this process's first job and of every timed one."""
    global _first
    if _first or enqueued != UNTIMED:
        started = microseconds()
        _first = False
        with Path(os.environ["BENCH_STAMPS"]).open("a") as stamps:
            stamps.write(f"{enqueued} {started}\n")
