import random
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo, available_timezones

import pytest

from taskflow.domain.errors import InvalidInput
from taskflow.domain.schedules import ScheduleDefinition
from taskflow.domain.ticks import Span, Timeline

SECOND, MINUTE, HOUR, DAY = (timedelta(seconds=n) for n in (1, 60, 3600, 86_400))
# New York's clocks go from 02:00 to 03:00, and from 02:00 back to 01:00.
NEW_YORK, SPRING, AUTUMN = "America/New_York", "2026-03-08T07:00", "2026-11-01T06:00"


def at(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def timeline(**fields):
    definition = ScheduleDefinition(**fields)
    definition.check()
    return Timeline(definition, at("2026-01-01"))


def clock_faces(cron, after, count, zone=NEW_YORK):
    ticks = timeline(cron=cron, timezone=zone).upcoming(after, count)
    return ", ".join(f"{tick.astimezone(ZoneInfo(zone)):%d %H:%M%z}"[:-2] for tick in ticks)


@pytest.mark.parametrize("seconds", ["", "0 "])
@pytest.mark.parametrize(
    ("cron", "change", "expected"),
    [
        ("30 2 * * *", SPRING, "07 02:30-05, 08 03:00-04, 09 02:30-04"),
        ("30 1 * * *", SPRING, "07 01:30-05, 08 01:30-05, 09 01:30-04"),
        ("30 2 * * *", AUTUMN, "31 02:30-04, 01 02:30-05, 02 02:30-05"),
        ("30 1 * * *", AUTUMN, "31 01:30-04, 01 01:30-04, 02 01:30-05"),
    ],
)
def test_a_fixed_time_fires_once_a_day_across_a_clock_change(seconds, cron, change, expected):
    assert clock_faces(seconds + cron, at(change) - 25 * HOUR, 3) == expected


@pytest.mark.parametrize(
    ("cron", "change", "expected"),
    [
        ("@hourly", SPRING, "08 01:00-05, 08 03:00-04, 08 04:00-04"),
        ("@hourly", AUTUMN, "01 01:00-04, 01 01:00-05, 01 02:00-05"),
        ("*/30 2 * * *", SPRING, "09 02:00-04, 09 02:30-04, 10 02:00-04"),
        ("*/40 1 * * *", AUTUMN, "01 01:00-04, 01 01:40-04, 01 01:00-05"),
    ],
)
def test_a_wildcard_follows_the_clock(cron, change, expected):
    assert clock_faces(cron, at(change) - 90 * MINUTE, 3) == expected


def test_a_fixed_time_does_not_fire_again_inside_the_repeated_hour():
    assert clock_faces("30 1 * * *", at(AUTUMN) + 10 * MINUTE, 1) == "02 01:30-05"


@pytest.mark.parametrize("change", [SPRING, AUTUMN])
def test_an_interval_is_unmoved_by_a_clock_change(change):
    start = (at(change) - HOUR).astimezone(ZoneInfo(NEW_YORK))
    line = timeline(every_ms=10_000, timezone=NEW_YORK, start_at=start)
    ticks = line.upcoming(at(change) - MINUTE, 12)
    assert ticks == [at(change) + n * 10 * SECOND for n in range(-5, 7)]


@pytest.mark.parametrize(
    ("cron", "days"),
    [
        ("0 0 */2 * 1", ["01-05", "01-19", "02-09", "02-23"]),
        ("0 0 1,15 * 5", ["01-02", "01-09", "01-15", "01-16"]),
        ("0 0 * * 0", ["01-04", "01-11"]),
        ("0 0 * * 7", ["01-04", "01-11"]),
        ("00 00 * feb Mon-Tue", ["02-02", "02-03", "02-09"]),
        ("0 0 30 2 1", ["02-02", "02-09"]),
        ("0 0 29 2 *", ["02-29"]),
        ("0 0 L * *", ["01-31", "02-28"]),
        (" @Monthly ", ["02-01", "03-01"]),
    ],
)
def test_day_fields_combine_as_in_vixie_cron(cron, days):
    ticks = timeline(cron=cron).upcoming(at("2026-01-01"), len(days))
    assert [f"{tick:%m-%d}" for tick in ticks] == days


@pytest.mark.parametrize(
    ("fields", "field", "cause"),
    [
        ({"cron": "0 0 30 2 *"}, "cron", "never comes"),
        ({"cron": "0 0 */20 * 1#2"}, "cron", "never comes"),
        ({"cron": "* 2 * 3 0L", "timezone": "Europe/Berlin"}, "cron", "never comes"),
        ({"cron": "61 * * * *"}, "cron", "minute"),
        ({"cron": "0 0 * * 1L/2"}, "cron", "day-of-week"),
        ({"cron": "0 0 L/2,99 * *"}, "cron", "day-of-month"),
        ({"cron": "* * * *"}, "cron", "five fields"),
        ({"cron": ""}, "cron", "five fields"),
        ({"cron": "@reboot"}, "cron", "five fields"),
        ({"cron": "1," * 600 + "1 * * * *"}, "cron", "longer"),
        ({"cron": "@daily", "timezone": "../etc"}, "timezone", "IANA"),
        ({"cron": "@daily", "every_ms": 1000}, "everyMs", "combined"),
        ({"every_ms": 5}, "everyMs", "100"),
        ({"every_ms": 1000, "jitter_ms": 1000}, "jitterMs", "shorter"),
        ({"start_at": at("2026-01-02"), "end_at": at("2026-01-01")}, "endAt", "before"),
        ({}, "cron", "required"),
    ],
)
def test_a_bad_schedule_is_refused_with_its_cause(fields, field, cause):
    with pytest.raises(InvalidInput, match=cause) as refusal:
        timeline(**fields)
    assert refusal.value.field == field


def clock_changes(zone):
    days = [at("2026-01-01") + n * DAY for n in range(0, 366, 5)]
    for early, late in pairwise(days):
        offset = early.astimezone(zone).utcoffset()
        if offset != late.astimezone(zone).utcoffset():
            while early.astimezone(zone).utcoffset() == offset:
                early += HOUR / 2
            yield early


def test_ticks_advance_in_utc_in_every_zone_that_changes_its_clocks():
    dice, tried = random.Random(4), 0
    for name in sorted(available_timezones() - {"localtime"}):
        zone = ZoneInfo(name)
        for change in clock_changes(zone):
            tried += 1
            hour = (change.astimezone(zone).hour - dice.randrange(2)) % 24
            minute, step = dice.randrange(60), dice.choice([10, 15, 20, 30])
            since, until = change - 3 * HOUR, change + 3 * HOUR
            faces = [(since + n * 5 * MINUTE).astimezone(zone) for n in range(73)]
            for cron, expected in {
                f"{minute} {hour} * * *": None,
                f"*/{step} * * * *": [f for f in faces if f.minute % step == 0],
                f"*/{step} {hour} * * *": [
                    f for f in faces if (f.hour, f.minute % step) == (hour, 0)
                ],
            }.items():
                line = timeline(cron=cron, timezone=name)
                ticks = line.between(since, until, 100)
                if expected is None:
                    assert len(ticks) == 1, (name, cron)
                else:
                    assert ticks == [face.astimezone(UTC) for face in expected], (name, cron)
                instant = change + dice.uniform(-2, 2) * HOUR
                following = line.after(instant)
                assert following > instant, (name, cron)
                assert following == next((t for t in ticks if t > instant), following), (name, cron)
    assert tried > 200


@pytest.mark.parametrize(
    ("fields", "count"),
    [
        ({"cron": "* * * * * *"}, 60 * 86_400 + 1),
        ({"cron": "*/5 * * * *", "timezone": "Australia/Lord_Howe"}, 60 * 288 + 1),
        ({"every_ms": 100}, 60 * 864_000 + 1),
    ],
)
def test_a_long_gap_is_one_range(fields, count):
    cursor = at("2026-03-01")
    firing = timeline(**fields).fire(cursor, cursor + 60 * DAY, 0, False)
    assert firing.runs == [cursor + 60 * DAY]
    assert (firing.missed.first, firing.missed.size) == (cursor, count - 1)


@pytest.mark.parametrize("timing", [{"cron": "@hourly"}, {"every_ms": 3_600_000}])
@pytest.mark.parametrize(
    ("fields", "missed", "ran", "following"),
    [
        ({}, 4, [4], 5),
        ({"catch_up": "none"}, 5, [], 5),
        ({"catch_up": "all"}, 0, [0, 1, 2, 3, 4], 5),
        ({"catch_up": "all", "catch_up_limit": 2}, 3, [3, 4], 5),
        ({"catch_up": "all", "repeat": 3}, 2, [2, 3, 4], None),
        ({"catch_up": "all", "overlap": "replace"}, 4, [4], 5),
        ({"end_at": at("2026-01-02T02:30")}, 2, [2], None),
    ],
)
def test_catching_up(timing, fields, missed, ran, following):
    cursor = at("2026-01-02")
    firing = timeline(**timing, **fields).fire(cursor, cursor + 4.5 * HOUR, 0, False)
    assert firing.missed == (Span(cursor, cursor + (missed - 1) * HOUR, missed) if missed else None)
    assert firing.runs == [cursor + n * HOUR for n in ran]
    assert firing.next == (following and cursor + following * HOUR)


def test_a_tick_that_is_only_a_little_late_needs_no_catching_up():
    cursor = at("2026-01-02")
    line = timeline(cron="@hourly", catch_up="none")
    assert line.fire(cursor, cursor + 9 * SECOND, 0, False).runs == [cursor]
    assert line.fire(cursor, cursor + 11 * SECOND, 0, False).runs == []


def test_catching_up_on_all_is_not_skipped_for_a_run_that_downtime_left_unfinished():
    start, minute = datetime(2030, 1, 1, tzinfo=UTC), timedelta(minutes=1)
    timeline = Timeline(ScheduleDefinition(every_ms=60_000, catch_up="all"), start)
    late = timeline.fire(start, start + 2 * minute, 0, is_busy=True)
    assert (late.runs, late.skipped) == ([start, start + minute, start + 2 * minute], None)
    on_time = timeline.fire(start, start + timedelta(seconds=1), 0, is_busy=True)
    assert (on_time.runs, on_time.skipped) == ([], (start, start, 1))
