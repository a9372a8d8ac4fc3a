"""A schedule says when a job runs by itself. A tick is one firing of it."""

from datetime import UTC, datetime
from typing import Annotated, Literal, Self, TypeAlias

import msgspec
from msgspec import Meta

from taskflow.domain.cron import cron_of, zone_named
from taskflow.domain.documents import (
    MAX_PAGE,
    YEAR_MS,
    Document,
    Instant,
    Value,
    View,
    check_instant,
    convert,
    narrowed,
)
from taskflow.domain.durations import format_ms, to_ms
from taskflow.domain.errors import InvalidInput

Overlap: TypeAlias = Literal["skip", "queue", "allow", "replace"]
CatchUp: TypeAlias = Literal["latest", "none", "all"]
ScheduleStatus: TypeAlias = Literal["active", "paused", "finished"]
TickOutcome: TypeAlias = Literal["ran", "skipped", "missed", "backfilled"]

MAX_CATCH_UP = 1000
_ANY_TIME = datetime(2024, 1, 1, tzinfo=UTC)


class ScheduleDefinition(Value, frozen=True, kw_only=True):
    """Takes `cron` or `everyMs`. With neither, it ticks once, at `startAt`."""

    cron: str | None = None
    timezone: str = "UTC"
    every_ms: Annotated[int, Meta(ge=100, le=10 * YEAR_MS)] | None = None
    start_at: Instant | None = None
    """No tick is earlier. An interval counts from it."""
    end_at: Instant | None = None
    """No tick is later."""
    repeat: Annotated[int, Meta(ge=1, le=1_000_000_000)] | None = None
    """How many runs to make; unset is for ever."""
    jitter_ms: Annotated[int, Meta(ge=0, le=86_400_000)] = 0
    """Each run is delayed by a random time up to this."""
    overlap: Overlap = "skip"
    catch_up: CatchUp = "latest"
    catch_up_limit: Annotated[int, Meta(ge=1, le=MAX_CATCH_UP)] = 100
    """How many of the newest late ticks `catchUp: all` runs."""

    def check(self) -> None:
        check_instant(self.start_at, "startAt")
        check_instant(self.end_at, "endAt")
        # One that was built in Python has not met its fields' types and bounds yet.
        convert(msgspec.to_builtins(self), type(self))
        zone_named(self.timezone)
        if self.cron is not None and self.every_ms:
            raise InvalidInput("everyMs", "cannot be combined with cron")
        if self.cron is None and not self.every_ms and not self.start_at:
            raise InvalidInput("cron", "is required, unless there is an interval or a start time")
        if self.cron is not None and not cron_of(self.cron, self.timezone).after(_ANY_TIME):
            raise InvalidInput("cron", f"{self.cron[:60]!r} names a time that never comes")
        if self.start_at and self.end_at and self.end_at < self.start_at:
            raise InvalidInput("endAt", "is before startAt")
        if self.every_ms and self.jitter_ms >= self.every_ms:
            raise InvalidInput("jitterMs", "must be shorter than the interval")

    @property
    def timing(self) -> tuple[object, ...]:
        return self.cron, self.cron and self.timezone, self.every_ms, self.start_at

    @property
    def one_at_a_time(self) -> bool:
        """Whether it makes runs that have to wait for the one before."""
        return self.overlap != "allow" and (self.overlap != "skip" or self.catch_up == "all")

    def in_utc(self) -> Self:
        start, end = (time and time.astimezone(UTC) for time in (self.start_at, self.end_at))
        return msgspec.structs.replace(self, start_at=start, end_at=end)

    def in_words(self) -> str:
        if self.cron:
            return f"{cron_of(self.cron, self.timezone).description} ({self.timezone})"
        if not self.every_ms:
            return "Once"
        short = format_ms(self.every_ms)
        return f"Every {short if to_ms(short) == self.every_ms else f'{self.every_ms / 1000}s'}"


class Schedule(ScheduleDefinition, frozen=True, kw_only=True, forbid_unknown_fields=False):
    job_id: str
    job: str
    job_paused: bool
    """A paused job has no ticks, whatever its schedule's status."""
    status: ScheduleStatus
    description: str
    next_tick_at: datetime | None
    run_count: int
    """The runs that count towards `repeat`."""

    @property
    def definition(self) -> ScheduleDefinition:
        return narrowed(self, ScheduleDefinition)


class Tick(View, kw_only=True):
    """An entry in the ledger: one tick, or `count` in a row that made no run."""

    id: str
    job_id: str
    job: str
    outcome: TickOutcome
    at: datetime
    last_at: datetime
    count: int
    run_id: str | None
    """The run that it made, or the one that it was skipped for."""
    recorded_at: datetime


class PreviewRequest(ScheduleDefinition, frozen=True, kw_only=True):
    after: Instant | None = msgspec.field(default=None, name="from")
    count: Annotated[int, Meta(ge=1, le=MAX_PAGE)] = 5


class Preview(View):
    description: str
    ticks: list[datetime]


class BackfillRequest(Document):
    """Both ends are included."""

    since: Instant = msgspec.field(name="from")
    until: Instant = msgspec.field(name="to")
    dry_run: bool = False
    rerun: bool = False
    """Include the ticks that have already made a run."""


class Backfill(View):
    ticks: list[datetime]
    run_ids: list[str]
    already_ran: int
    """Ticks in the range that were left out."""
