"""Owning runs: claim them, watch them, settle them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from taskflow.domain.logs import NewLine
from taskflow.domain.progress import Progress
from taskflow.domain.settlement import Claim, Settlement


class Ticket(NamedTuple):
    """An executor's right to claim."""

    executor_id: int
    worker_id: int
    epoch: int


class Claimed(NamedTuple):
    claims: list[Claim]
    revision: int
    """Of the definitions, at the moment of the claim."""


class Holding(NamedTuple):
    claim: Claim
    cancel_requested: bool
    elapsed_ms: float


class ExecutionStore(Protocol):
    async def warm_up(self) -> None:
        """Claim and settle nothing. A connection's first such statement takes tens of ms."""

    async def claim(self, ticket: Ticket, route: str, ids: Sequence[int]) -> Claimed:
        """The only way to own a run. IDs that are not queued on the route are passed over."""

    async def sift(self, route: str, ids: Sequence[int]) -> list[int]:
        """The IDs that a claim could get. Parks any that are queued behind a closed gate."""

    async def holdings(self, executor_id: int, ids: Sequence[int] | None = None) -> list[Holding]:
        """The runs that are this executor's. Without IDs it scans."""

    async def settle(self, settlements: Sequence[Settlement]) -> list[Settlement]:
        """Returns the ones that stood, as applied: a run may have been cancelled meanwhile."""

    async def save_progress(self, reports: Mapping[tuple[int, int], Progress]) -> list[int]:
        """By run and attempt. Returns the runs that took it; one that is locked is passed over."""

    async def append_logs(self, lines: Sequence[NewLine]) -> None: ...
