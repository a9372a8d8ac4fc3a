"""Reads how long runs took."""

from typing import Protocol

from taskflow.domain.percentiles import Percentiles


class Durations(Protocol):
    async def of_job(self, job_id: int) -> Percentiles:
        """Over its latest finished runs, less those that were cancelled."""
