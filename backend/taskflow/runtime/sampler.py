"""Measures the CPU and the memory of all of a worker's processes."""

import asyncio
import contextlib
import time
from collections.abc import Collection
from typing import NamedTuple

import psutil

from taskflow.application.ports.workers import SAMPLE_INTERVAL, WorkerStore

# A share of CPU takes two readings. The second comes early, so that a new worker has a figure.
_FIRST_INTERVAL = 2.0


class Usage(NamedTuple):
    at: float
    cpu_seconds: float
    memory_bytes: int


def usage_of(executor_pids: Collection[int]) -> Usage:
    """Of this process, the executors and all that they started.

    Other children are left out: in a server, those are the embedded Postgres and Redis.
    """
    supervisor = psutil.Process()
    family = set(executor_pids)
    cpu_seconds, memory_bytes = 0.0, 0
    # psutil lists a parent before its children.
    for process in (supervisor, *supervisor.children(recursive=True)):
        # It may have just ended, or belong to another user by now.
        with contextlib.suppress(psutil.Error), process.oneshot():
            if process.ppid() in family:
                family.add(process.pid)
            if process is supervisor or process.pid in family:
                # The time of a process that has ended passes to its parent.
                times = process.cpu_times()
                cpu_seconds += times.user + times.system
                cpu_seconds += times.children_user + times.children_system
                memory_bytes += process.memory_info().rss
    return Usage(time.monotonic(), cpu_seconds, memory_bytes)


class Sampler:
    def __init__(self, store: WorkerStore) -> None:
        self._store = store
        self._last: Usage | None = None

    async def sample(self, worker_id: int, executor_pids: Collection[int]) -> float:
        """Returns how long to rest."""
        usage = await asyncio.to_thread(usage_of, executor_pids)
        last = self._last
        if last:
            share = max(0, usage.cpu_seconds - last.cpu_seconds) / (usage.at - last.at)
            await self._store.add_sample(worker_id, round(share * 100, 1), usage.memory_bytes)
        self._last = usage
        return SAMPLE_INTERVAL if last else _FIRST_INTERVAL
