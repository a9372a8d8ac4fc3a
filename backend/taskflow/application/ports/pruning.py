"""Removing the runs whose retention has ended."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple, Protocol


class Sweep(NamedTuple):
    """A walk, in the order of their IDs, along one job's runs of one queue and status."""

    job_id: int
    queue: str
    status: str
    after: int | None
    """The last ID that it has passed, or None once it is over."""
    oldest: datetime
    """No run that it has left behind finished earlier."""


class PruningStore(Protocol):
    async def take_turn(self, seconds: float) -> bool:
        """False if any process has taken or kept the turn within its time."""

    async def keep_turn(self, seconds: float) -> None: ...

    async def due(self) -> list[Sweep]:
        """A sweep for each group of runs that may have one to remove."""

    async def advance(self, sweeps: Sequence[Sweep], reach: int) -> list[Sweep]:
        """Remove what is due among each one's next `reach` runs. Returns those not yet over."""

    async def review_workflows(self) -> bool:
        """Remove some that are due, and discard their runs. False if there was none to look at."""

    async def remove_discarded(self, runs: int) -> bool:
        """About that many. False if there was none."""
