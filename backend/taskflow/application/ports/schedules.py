"""Where schedules and their ledger are kept."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple, Protocol

from taskflow.domain.jobs import LastRun
from taskflow.domain.schedules import Schedule, ScheduleStatus, Tick, TickOutcome
from taskflow.domain.ticks import Timeline


class ScheduleState(NamedTuple):
    job_id: int
    timeline: Timeline
    paused: bool = False
    next_tick_at: datetime | None = None
    """The cursor. There is none while the schedule or its job is paused, or once it has ended."""
    last_tick_at: datetime | None = None
    run_count: int = 0
    last_run_id: int | None = None


class Entry(NamedTuple):
    """A new row of the ledger."""

    job_id: int
    outcome: TickOutcome
    at: datetime
    last_at: datetime
    size: int
    run_id: int | None


class ScheduleStore(Protocol):
    async def now(self) -> datetime:
        """Postgres's clock, the only one that counts."""

    async def of_jobs(self, job_ids: Collection[int]) -> list[Schedule]: ...

    async def page(self, status: ScheduleStatus | None, after: str, limit: int) -> list[Schedule]:
        """In order of the jobs' names."""

    async def last_runs(self, job_ids: Collection[int]) -> dict[int, LastRun]: ...

    async def lock(self, job_ids: Collection[int]) -> dict[int, ScheduleState]: ...

    async def put(self, states: Sequence[ScheduleState]) -> None: ...

    async def remove(self, job_ids: Collection[int]) -> None: ...

    async def seconds_until_due(self) -> float | None: ...

    async def lock_due(self, limit: int) -> list[ScheduleState]:
        """Passes over those that another transaction has."""

    async def unfinished(self, run_ids: Sequence[int]) -> set[int]: ...

    async def advance(self, states: Sequence[ScheduleState]) -> None:
        """Store all but their timelines."""


class Ledger(Protocol):
    async def record(self, entries: Sequence[Entry]) -> None: ...

    async def page(
        self,
        job_id: int | None,
        outcome: TickOutcome | None,
        since: datetime | None,
        before: int | None,
        limit: int,
    ) -> list[Tick]:
        """The last to be recorded first."""

    async def with_runs(self, job_id: int, since: datetime, until: datetime) -> set[datetime]:
        """The ticks in that range that have made a run."""

    async def prune(self) -> None: ...
