"""A schedule as Python callers write it."""

from datetime import datetime
from typing import TypedDict, Unpack

from taskflow.domain.documents import check_instant, convert, without_nones
from taskflow.domain.durations import Duration, optional_ms
from taskflow.domain.schedules import CatchUp, Overlap, ScheduleDefinition


class Timing(TypedDict, total=False):
    cron: str | None
    every: Duration | None
    timezone: str | None
    start_at: datetime | None
    end_at: datetime | None
    repeat: int | None
    jitter: Duration | None
    overlap: Overlap | None
    catch_up: CatchUp | None
    catch_up_limit: int | None


def schedule_of(**chosen: Unpack[Timing]) -> ScheduleDefinition:
    if unknown := chosen.keys() - Timing.__optional_keys__:
        raise TypeError(f"a schedule has no option {unknown.pop()!r}")
    check_instant(chosen.get("start_at"), "start_at")
    check_instant(chosen.get("end_at"), "end_at")
    fields = {
        "cron": chosen.get("cron"),
        "everyMs": optional_ms(chosen.get("every"), "every"),
        "timezone": chosen.get("timezone"),
        "startAt": chosen.get("start_at"),
        "endAt": chosen.get("end_at"),
        "repeat": chosen.get("repeat"),
        "jitterMs": optional_ms(chosen.get("jitter"), "jitter"),
        "overlap": chosen.get("overlap"),
        "catchUp": chosen.get("catch_up"),
        "catchUpLimit": chosen.get("catch_up_limit"),
    }
    definition = convert(without_nones(fields), ScheduleDefinition)
    definition.check()
    return definition.in_utc()
