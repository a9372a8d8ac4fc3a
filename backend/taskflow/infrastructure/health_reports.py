"""A worker reports its health in a file of its home, so that checking it needs no port."""

import os
import time
from contextlib import suppress
from pathlib import Path

import msgspec

from taskflow.infrastructure.instances import live_instances
from taskflow.infrastructure.private_files import write_private

REPORT_INTERVAL = 3.0
_STALE_AFTER = 10 * REPORT_INTERVAL


class _Report(msgspec.Struct):
    at: float
    """On the monotonic clock, which a machine's processes share and nobody can set."""
    problems: list[str]


class WorkerHealth(msgspec.Struct):
    pid: int
    problems: list[str]


class HealthFile:
    """A worker runs without a home that it can write to, and then cannot be checked."""

    def __init__(self, home: Path) -> None:
        self._path = _path(home, os.getpid())

    def write(self, problems: list[str]) -> None:
        with suppress(OSError):
            write_private(self._path, msgspec.json.encode(_Report(time.monotonic(), problems)))

    def remove(self) -> None:
        with suppress(OSError):
            self._path.unlink()


def health_of_workers(home: Path) -> list[WorkerHealth]:
    """Of the standalone workers, and of those that are part of a server."""
    found = []
    for instance in (*live_instances(home, "worker"), *live_instances(home, "server")):
        try:
            report = msgspec.json.decode(_path(home, instance.pid).read_bytes(), type=_Report)
        except FileNotFoundError:
            if instance.kind == "worker":
                found.append(WorkerHealth(instance.pid, ["it is not ready"]))
            continue
        if (silence := time.monotonic() - report.at) > _STALE_AFTER:
            report.problems = [f"it has not reported for {silence:.0f} s"]
        found.append(WorkerHealth(instance.pid, report.problems))
    return found


def _path(home: Path, pid: int) -> Path:
    return home / "running" / f"health-{pid}.json"
