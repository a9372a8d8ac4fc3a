"""When a cron expression fires in a time zone.

cronsim matches the fields against a wall clock. Clock changes are handled here, since it applies
Vixie cron's rule only to five fields, and can answer with a past time inside a repeated hour.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import cache, lru_cache
from typing import TypeAlias
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError

from taskflow.domain.errors import InvalidInput

Stretch: TypeAlias = tuple[datetime, Sequence[int]]
"""Ticks, as milliseconds after an instant. Long gaps are counted without listing each tick."""

MAX_LENGTH = 1000
NICKNAMES = {
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
    "@monthly": "0 0 1 * *",
    "@weekly": "0 0 * * 0",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@hourly": "0 * * * *",
}
MS = timedelta(milliseconds=1)
_HOUR = timedelta(hours=1)
# The calendar repeats every 28 years, or 40 across a century: what has not come by then never will.
_HORIZON_YEARS = 41
_A_WALL_TIME = datetime.fromisoformat("2024-01-01")
# cronsim takes this Sunday for 0, and so `sat-sun` for a range that runs backwards.
_TO_SUNDAY = re.compile(r"\b(0*[1-6]|mon|tue|wed|thu|fri|sat)-(?:sun|0+)\b", re.IGNORECASE)


class Cron:
    def __init__(self, expression: str, timezone: str) -> None:
        self._zone = zone_named(timezone)
        self._fields = _parsed(NICKNAMES.get(expression.strip().lower(), expression))
        self._expression = " ".join(self._fields.parts)
        # Vixie cron's test for a job that runs at set times of day.
        self._is_fixed = not any(field.startswith("*") for field in self._fields.parts[1:3])

    @property
    def description(self) -> str:
        return self._fields.explain()

    def after(self, instant: datetime) -> datetime | None:
        """The first tick that is later than `instant`, in UTC."""
        local = instant.astimezone(self._zone)
        wall = local.replace(tzinfo=None)
        starts = [wall]
        about_to_repeat = local.replace(fold=1).astimezone(UTC) - instant
        if about_to_repeat and not self._is_fixed:
            starts.append(wall - about_to_repeat)
        found = (self._first(start, instant) for start in starts)
        return min((tick for tick in found if tick), default=None)

    def stretches(self, first: datetime, until: datetime) -> Iterator[Stretch]:
        """The tick `first` and those that follow, up to and including `until`."""
        minutes, seconds = sorted(self._fields.minutes), sorted(self._fields.seconds)
        in_an_hour = [(minute * 60 + second) * 1000 for minute in minutes for second in seconds]
        tick: datetime | None = first
        while tick and tick <= until:
            if self._is_near_a_clock_change(tick):
                start, offsets = tick, [0]
            else:
                local = tick.astimezone(self._zone)
                start = tick - timedelta(minutes=local.minute, seconds=local.second)
                low = bisect_left(in_an_hour, (tick - start) / MS)
                offsets = in_an_hour[low : bisect_right(in_an_hour, (until - start) / MS)]
            yield start, offsets
            tick = self.after(start + offsets[-1] * MS)

    def _is_near_a_clock_change(self, instant: datetime) -> bool:
        before, after = ((instant + side * _HOUR).astimezone(self._zone) for side in (-1, 1))
        return before.utcoffset() != after.utcoffset()

    def _first(self, start: datetime, later_than: datetime) -> datetime | None:
        for wall in CronSim(self._expression, start):
            if wall.year > start.year + _HORIZON_YEARS:
                break
            for instant in self._instants(wall):
                if instant > later_than:
                    return instant
        return None

    def _instants(self, wall: datetime) -> list[datetime]:
        """When a matching wall time fires: fixed ones once, others as often as clocks show it."""
        first, second = (wall.replace(tzinfo=self._zone, fold=n).astimezone(UTC) for n in (0, 1))
        if first <= second:
            return [first] if self._is_fixed else [first, second]
        # The clocks skip this time. A fixed one fires as they land.
        return self._instants(self._landing(wall)) if self._is_fixed else []

    def _landing(self, skipped: datetime) -> datetime:
        wall = skipped.replace(second=0)
        while self._zone.utcoffset(wall) != self._zone.utcoffset(wall.replace(fold=1)):
            wall += timedelta(minutes=1)
        return wall


@lru_cache(maxsize=1024)
def cron_of(expression: str, timezone: str) -> Cron:
    return Cron(expression, timezone)


def zone_named(name: str) -> ZoneInfo:
    if name not in _zone_names():
        raise InvalidInput("timezone", f"{name[:60]!r} is not an IANA zone, such as Europe/Berlin")
    return ZoneInfo(name)


@cache
def _zone_names() -> set[str]:
    # Some systems list their own setting, which would differ from server to server.
    return available_timezones() - {"localtime"}


def _parsed(expression: str) -> CronSim:
    if len(expression) > MAX_LENGTH:
        raise InvalidInput("cron", f"is longer than {MAX_LENGTH:,} characters")
    if len(expression.split()) not in (5, 6) or not expression.isascii():
        raise InvalidInput(
            "cron",
            "must be five fields (minute, hour, day of month, month, day of week), "
            f"six with seconds first, or one of {', '.join(NICKNAMES)}",
        )
    *others, weekdays = expression.split()
    try:
        return CronSim(" ".join([*others, _TO_SUNDAY.sub(r"\1-7", weekdays)]), _A_WALL_TIME)
    except CronSimError as error:
        field = str(error).removeprefix("Bad ")
        also = ", or a date that never comes" if field == "day-of-month" else ""
        raise InvalidInput("cron", f"{expression[:60]!r} has a bad {field} field{also}") from None
    except (AssertionError, TypeError):
        # cronsim trips over a step on an `L` or `#` term.
        raise InvalidInput("cron", f"{expression[:60]!r} has a step that cannot apply") from None
