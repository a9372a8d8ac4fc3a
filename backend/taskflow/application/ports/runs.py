"""Putting runs in, steering them and reading them back."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple, Protocol

from taskflow.domain.analytics import Analytics
from taskflow.domain.logs import LogLine
from taskflow.domain.runs import Run, RunFilter, RunResult, RunStatus, RunSummary, Trigger
from taskflow.domain.settlement import Claim


class Placement(NamedTuple):
    """Everything about a new run but its payload. Runs sent together tend to share one."""

    job_id: int
    queue: str
    route: str
    priority: int
    trigger: Trigger
    overrides: str | None
    delay_ms: int | None
    run_at: datetime | None
    expires_in_ms: int | None
    expires_at: datetime | None


class Exclusive(NamedTuple):
    """What at most one unfinished run may have."""

    job_id: int
    debounces: bool
    key: str


class NewRuns(NamedTuple):
    placement: Placement
    payloads: Sequence[str]
    is_gated: bool
    exclusive: Exclusive | None = None


class Inserted(NamedTuple):
    ids: list[int]
    """In the order of the payloads."""
    held_back: Mapping[int, RunStatus]
    """The runs that are not queued, and what they are instead."""
    gates: set[str]
    at: datetime
    merged: Collection[int] = ()
    """Runs that stand for more than one request, or were there before."""


class IdempotencyKey(NamedTuple):
    job_id: int
    key: str


class KeyUse(NamedTuple):
    fingerprint: bytes
    run_ids: list[int]


class RunWriter(Protocol):
    async def insert_many(
        self, runs: Sequence[NewRuns], revision: int | None = None, *, held: bool = False
    ) -> Inserted | None:
        """Inserts nothing, and returns None, if definitions have changed since `revision`.

        Runs that are `held` wait for their parents in a workflow.
        """

    async def refuse_to_wait(self) -> None:
        """From here on, raise `Contended` rather than wait for another open transaction."""

    async def reserve_keys(
        self, fingerprints: Mapping[IdempotencyKey, bytes]
    ) -> dict[IdempotencyKey, KeyUse]:
        """Take the keys that are free, and return the earlier use of the others."""

    async def bind_keys(self, run_ids: Mapping[IdempotencyKey, list[int]]) -> None: ...

    async def forget_old_keys(self) -> None: ...


class ExclusiveKeys(Protocol):
    async def lock(self, keys: Collection[Exclusive]) -> dict[Exclusive, int]:
        """Until the commit. Returns the unfinished run of each key that has one."""

    async def bind(self, run_ids: Mapping[Exclusive, int]) -> None: ...

    async def postpone(self, latest: Mapping[int, NewRuns]) -> set[int]:
        """Give runs that are still in their first delay a new payload and delay."""

    async def prune(self) -> None: ...


class FinishedRun(NamedTuple):
    id: int
    attempt: int
    job_id: int
    queue: str
    overrides: str | None


class Cancelled(NamedTuple):
    ids: list[int]
    ended: list[Claim]
    """Those that were not running, and so have finished. Their payloads are left out."""


class RunControl(Protocol):
    async def cancel(
        self, ids: Sequence[int], spare_running: bool, reason: str | None
    ) -> Cancelled:
        """Finish the runs that are not running, and flag those that are."""

    async def expired(self, limit: int) -> list[int]:
        """Runs that are past their expiry, and not running."""

    async def finished(self, ids: Sequence[int]) -> list[FinishedRun]:
        """Those that are finished, and whose job still exists."""

    async def reopen(
        self, routes: Mapping[int, str], payload: str | None, held: bool = False
    ) -> list[int]:
        """Move finished runs back, each to its route, with a fresh retry budget."""

    async def purge_dead_letters(self, ids: Sequence[int]) -> list[int]: ...


class RunReader(Protocol):
    async def get(self, run_id: int) -> Run | None: ...

    async def page(self, where: RunFilter, before: int | None, limit: int) -> list[RunSummary]:
        """Newest first."""

    async def ids(self, where: RunFilter, after: int, limit: int) -> list[int]:
        """Oldest first."""

    async def results(self, ids: Sequence[int]) -> list[RunResult]: ...

    async def logs(self, run_id: int, after: tuple[int, int], limit: int) -> list[LogLine]:
        """`after` is an attempt and a line."""


class QueueLoad(NamedTuple):
    counts: dict[RunStatus, int]
    oldest_wait_ms: float | None


class Counters(Protocol):
    async def fold(self) -> bool:
        """Move deltas into rollups. True if there are more."""

    async def prune(self) -> None: ...

    async def of_queues(self) -> Mapping[str, QueueLoad]: ...

    async def read(
        self, job_id: int | None, queue: str | None, minutes: int, days: int
    ) -> Analytics: ...
