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
from collections.abc import Callable, Iterator

# In the pipe, a group's ID adds it and its negative removes it. This says that one is on its way.
_STARTING = 0
_POLL = 0.02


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
        self.grace = grace
        self._groups: set[int] = set()
        self._process: subprocess.Popen[bytes] | None = None

    def start(self, spawn: Callable[[], subprocess.Popen[bytes]]) -> subprocess.Popen[bytes]:
        """Start a group in the session that the owner leads, and watch it.

        Should the owner die between the two, the reaper finds the group by that session.
        """
        self._insist(_STARTING)
        try:
            process = spawn()
        except Exception:
            self._tell(-os.getpid())  # Any other message ends the alert, and this changes nothing.
            raise
        self.watch(process.pid)
        return process

    def watch(self, group: int) -> None:
        self._groups.add(group)
        self._insist(group)

    def forget(self, group: int) -> None:
        self._groups.discard(group)
        self._tell(-group)

    def close(self) -> None:
        if self._process:
            self._process.communicate()
            self._process = None

    def _insist(self, change: int) -> None:
        if not self._tell(change):
            self.close()
            self._process = subprocess.Popen(
                [sys.executable, "-P", __file__, str(self.grace), str(os.getpid())],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                bufsize=0,
                start_new_session=True,
            )
            for known in (*self._groups, change):
                self._tell(known)

    def _tell(self, change: int) -> bool:
        if self._process and self._process.stdin:
            with contextlib.suppress(BrokenPipeError):
                self._process.stdin.write(b"%d\n" % change)
                return True
        return False


def _changes() -> Iterator[int]:
    unfinished = b""
    while data := os.read(0, 65_536):
        *lines, unfinished = (unfinished + data).split(b"\n")
        yield from map(int, lines)
        time.sleep(_POLL)  # Or every short command would wake this process three times.


def groups_in(session: int) -> set[int]:
    """Those that have a living process."""
    import psutil

    groups = set()
    for pid in psutil.pids():
        with contextlib.suppress(OSError, psutil.Error):
            if os.getsid(pid) == session and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
                groups.add(os.getpgid(pid))
    return groups


def _reap(grace: float, owner: int) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    groups = set()
    change = None
    for change in _changes():
        if change > 0:
            groups.add(change)
        else:
            groups.discard(-change)
    if change == _STARTING:
        groups |= groups_in(owner)
    deadline = time.monotonic() + grace
    number: int = signal.SIGTERM
    while groups and time.monotonic() < deadline:
        groups = {group for group in groups if signal_group(group, number)}
        number = 0
        time.sleep(_POLL)
    for group in groups:
        signal_group(group, signal.SIGKILL)


if __name__ == "__main__":
    _reap(float(sys.argv[1]), int(sys.argv[2]))
