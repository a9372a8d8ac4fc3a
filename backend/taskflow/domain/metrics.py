"""The whole installation in figures."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from taskflow.domain.histograms import Histogram, Measure
from taskflow.domain.runs import RunStatus
from taskflow.domain.workers import Worker


class JobInQueue(NamedTuple):
    job: str
    queue: str


class QueueFigures(NamedTuple):
    name: str
    is_paused: bool
    counts: Mapping[RunStatus, int]
    oldest_wait: float


class Figures(NamedTuple):
    """Times are in seconds."""

    version: str
    counters: Mapping[JobInQueue, Mapping[str, int]]
    histograms: Mapping[Measure, Mapping[JobInQueue, Histogram]]
    queues: Sequence[QueueFigures]
    workers: Sequence[Worker]
    oldest_transaction: float
    latencies: Mapping[str, float | None]
    """By store, as this server sees it. None if it does not answer."""
    stalled_loops: int
