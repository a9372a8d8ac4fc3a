"""Which ticks a schedule has, and what becomes of those that are due."""

from collections import deque
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

from taskflow.domain.cron import MS, Stretch, cron_of
from taskflow.domain.errors import InvalidInput
from taskflow.domain.runs import parse_overrides
from taskflow.domain.schedules import ScheduleDefinition

# How late a tick may be and still count as on time: half the way to the next, within these bounds.
_LEAST_GRACE = timedelta(seconds=1)
_MOST_GRACE = timedelta(seconds=10)
_END_OF_TIME = datetime(9000, 1, 1, tzinfo=UTC)
_AN_INSTANT = timedelta(microseconds=1)


class Span(NamedTuple):
    """Ticks in a row."""

    first: datetime
    last: datetime
    size: int


class Firing(NamedTuple):
    missed: Span | None
    skipped: Span | None
    runs: list[datetime]
    last: datetime
    next: datetime | None


class Timeline(NamedTuple):
    definition: ScheduleDefinition
    set_at: datetime
    """What an interval with no start time counts from."""

    def after(self, instant: datetime) -> datetime | None:
        """The first tick that is later, between the start and the end."""
        start, end = self.definition.start_at, self.definition.end_at
        tick = self._after(start - _AN_INSTANT if start and instant < start else instant)
        return tick if tick and tick <= (end or _END_OF_TIME) else None

    def first(self, now: datetime, last_tick: datetime | None, run_count: int) -> datetime | None:
        """Where a schedule that is set or resumed begins. The past is not caught up."""
        start = self.definition.start_at
        # Whoever says "start now" has said it a moment ago.
        if start and now == self.set_at and now - _MOST_GRACE <= start <= now:
            now = start - _AN_INSTANT
        tick = self.after(max(now, last_tick or now))
        return tick if tick and self.goes_on(tick, run_count) else None

    def goes_on(self, tick: datetime, run_count: int) -> bool:
        end, repeat = self.definition.end_at, self.definition.repeat
        return not (end and tick > end) and not (repeat and run_count >= repeat)

    def upcoming(self, instant: datetime, count: int) -> list[datetime]:
        ticks: list[datetime] = []
        count = min(count, self.definition.repeat or count)
        while len(ticks) < count and (tick := self.after(ticks[-1] if ticks else instant)):
            ticks.append(tick)
        return ticks

    def between(self, since: datetime, until: datetime, most: int) -> list[datetime]:
        """Both are included, and the schedule's own start and end do not apply."""
        first = self._after(since - _AN_INSTANT)
        ticks: list[datetime] = []
        for start, offsets in self._stretches(first, until) if first and first <= until else ():
            if len(ticks) + len(offsets) > most:
                raise InvalidInput("to", f"the range has more than {most:,} ticks: split it")
            ticks += (start + offset * MS for offset in offsets)
        return ticks

    def overdue(self, cursor: datetime, now: datetime) -> Span:
        count, newest = self._due(cursor, now, 1)
        return Span(cursor, newest[-1], count)

    def fire(self, cursor: datetime, now: datetime, run_count: int, is_busy: bool) -> Firing:
        """`cursor` is the oldest tick that is due. `is_busy` says the last run is unfinished."""
        rules = self.definition
        runs_all = rules.catch_up == "all" and rules.overlap != "replace"
        wanted = rules.catch_up_limit if runs_all else 1
        if rules.repeat:
            wanted = min(wanted, rules.repeat - run_count)
        count, newest, following = 1, [cursor], self.after(cursor)
        if following and following <= now:
            count, newest = self._due(cursor, now, wanted + 1)
            following = self.after(newest[-1])
        last, runs = newest[-1], newest[-wanted:]
        if rules.catch_up == "none" and now - last > _grace(last, following):
            runs = []
        missed = skipped = None
        if count > len(runs):
            missed = Span(cursor, newest[-len(runs) - 1], count - len(runs))
        # Downtime often leaves the last run unfinished. These ticks wait their turn behind it.
        is_catching_up = runs_all and now - cursor > _grace(cursor, self.after(cursor))
        if runs and is_busy and rules.overlap == "skip" and not is_catching_up:
            skipped, runs = Span(runs[0], last, len(runs)), []
        if rules.repeat and run_count + len(runs) >= rules.repeat:
            following = None
        return Firing(missed, skipped, runs, last, following)

    def _due(self, cursor: datetime, now: datetime, keep: int) -> tuple[int, list[datetime]]:
        """How many ticks are due, and the newest `keep` of them."""
        count = held = 0
        tail: deque[Stretch] = deque()
        for stretch in self._stretches(cursor, min(now, self.definition.end_at or now)):
            tail.append(stretch)
            count += len(stretch[1])
            held += len(stretch[1])
            while held - len(tail[0][1]) >= keep:
                held -= len(tail.popleft()[1])
        newest = [start + offset * MS for start, offsets in tail for offset in offsets[-keep:]]
        return count, newest[-keep:]

    def _after(self, instant: datetime) -> datetime | None:
        rules = self.definition
        if rules.cron:
            return _cron_tick_after(rules.cron, rules.timezone, instant.astimezone(UTC))
        origin = (rules.start_at or self.set_at).astimezone(UTC)
        if not rules.every_ms:
            return origin if origin > instant else None
        every = rules.every_ms * MS
        return origin + ((instant - origin) // every + 1) * every

    def _stretches(self, first: datetime, until: datetime) -> Iterable[Stretch]:
        rules = self.definition
        if rules.cron:
            return cron_of(rules.cron, rules.timezone).stretches(first, until)
        if rules.every_ms:
            return [(first, range(0, (until - first) // MS + 1, rules.every_ms))]
        return [(first, [0])]


def tick_text(overrides: str | None) -> str | None:
    """A run's tick, as commands and endpoints are told it."""
    tick = parse_overrides(overrides).tick
    return tick.isoformat().replace("+00:00", "Z") if tick else None


@lru_cache(maxsize=4096)
def _cron_tick_after(expression: str, timezone: str, instant: datetime) -> datetime | None:
    """Schedules that fall due together mostly share an expression."""
    return cron_of(expression, timezone).after(instant)


def _grace(tick: datetime, following: datetime | None) -> timedelta:
    half_way = (following - tick) / 2 if following else _MOST_GRACE
    return min(max(half_way, _LEAST_GRACE), _MOST_GRACE)
