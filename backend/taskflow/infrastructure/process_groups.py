"""Ends process groups when their owner dies, even by SIGKILL.

Run as a script, this file is the reaper: it learns of groups through a pipe, and ends them when
the pipe closes. It imports nothing of TaskFlow's, to stay small.
"""

import contextlib
import os
import signal
import subprocess
import sys
import time


def signal_group(group: int, number: int) -> bool:
    """Returns whether the group still has a process."""
    try:
        os.killpg(group, number)
    # macOS refuses a group that holds only zombies.
    except (ProcessLookupError, PermissionError):
        return False
    return True


class Reaper:
    def __init__(self, grace: float) -> None:
        """`grace` is the time between SIGTERM and SIGKILL."""
        self._grace = grace
        self._groups: set[int] = set()
        self._process: subprocess.Popen[bytes] | None = None

    def watch(self, group: int) -> None:
        self._groups.add(group)
        if not self._tell(group):
            self.close()
            self._process = subprocess.Popen(
                [sys.executable, "-I", "-S", __file__, str(self._grace)],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                bufsize=0,
                start_new_session=True,
            )
            for known in self._groups:
                self._tell(known)

    def forget(self, group: int) -> None:
        self._groups.discard(group)
        self._tell(-group)

    def close(self) -> None:
        if self._process:
            self._process.communicate()
            self._process = None

    def _tell(self, change: int) -> bool:
        if self._process and self._process.stdin:
            with contextlib.suppress(BrokenPipeError):
                self._process.stdin.write(b"%d\n" % change)
                return True
        return False


def _reap(grace: float) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    groups = set()
    for change in map(int, sys.stdin.buffer):
        if change > 0:
            groups.add(change)
        else:
            groups.discard(-change)
    deadline = time.monotonic() + grace
    number: int = signal.SIGTERM
    while groups and time.monotonic() < deadline:
        groups = {group for group in groups if signal_group(group, number)}
        number = 0
        time.sleep(0.02)
    for group in groups:
        signal_group(group, signal.SIGKILL)


if __name__ == "__main__":
    _reap(float(sys.argv[1]))
