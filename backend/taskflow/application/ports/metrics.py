"""What is kept for monitoring, and what a store says of itself."""

from collections.abc import Mapping
from typing import Protocol

from taskflow.domain.diagnosis import OldTransaction, PostgresVitals
from taskflow.domain.histograms import Histogram, Measure, Series
from taskflow.domain.metrics import JobInQueue


class MetricStore(Protocol):
    async def add(self, histograms: Mapping[Series, Histogram]) -> None: ...

    async def histograms(self) -> dict[Measure, dict[JobInQueue, Histogram]]: ...

    async def counters(self) -> dict[JobInQueue, dict[str, int]]:
        """They only rise, whatever becomes of the runs. A job that never ran has an entry too."""


class Vitals(Protocol):
    async def read(self) -> PostgresVitals: ...

    async def transactions(self) -> list[OldTransaction]:
        """The few that hold back vacuum the most, the worst first."""
