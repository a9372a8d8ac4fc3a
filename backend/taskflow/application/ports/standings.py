"""Where unfinished runs stand. Every read is bounded, however long the backlog."""

from typing import Protocol

from taskflow.domain.limits import Stage
from taskflow.domain.reasons import Occupancy, Standing
from taskflow.domain.runs import RunSummary


class Standings(Protocol):
    async def of_run(self, run_id: int) -> Standing | None:
        """None unless it is unfinished."""

    async def occupancy(self, stage: Stage, gate: str) -> Occupancy | None:
        """None if there is no such gate."""

    async def ahead(self, run: Standing, limit: int) -> int:
        """How many go before it, at its gate or in its route."""


class Steps(Protocol):
    async def unmet_parents(self, run_id: int, limit: int) -> tuple[int, list[RunSummary]]:
        """How many runs it still waits for, and the first of them."""
