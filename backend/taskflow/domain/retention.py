"""How long finished runs are kept, by how they ended."""

import re
from datetime import timedelta
from typing import Annotated, Final, Literal, TypeAlias

from msgspec import Meta

from taskflow.domain.documents import YEAR_MS, Value
from taskflow.domain.durations import format_ms, to_ms
from taskflow.domain.errors import InvalidInput

FOREVER: Final = "forever"
# Long enough for whoever waits for a run, or replays it, to see how it ended.
_SHORTEST_MS = 60_000
_LONGEST_MS = 10 * YEAR_MS

PeriodMs: TypeAlias = Annotated[int, Meta(ge=_SHORTEST_MS, le=_LONGEST_MS)] | Literal["forever"]
Period: TypeAlias = str | timedelta


class Retention(Value, frozen=True, omit_defaults=True):
    """From when a run finished. What is unset is inherited."""

    succeeded_ms: PeriodMs | None = None
    cancelled_ms: PeriodMs | None = None
    dead_lettered_ms: PeriodMs | None = None


BUILT_IN = Retention(to_ms("30d"), to_ms("30d"), FOREVER)


def read_period(period: Period, field: str = "") -> PeriodMs:
    text = str(period).strip().lower()
    if text == FOREVER:
        return FOREVER
    # A bare 90 is seconds elsewhere. Here it is more likely meant as days, and cannot be undone.
    if isinstance(period, timedelta) or re.fullmatch(r"[0-9].*[smhd]", text):
        ms = to_ms(period, field)
        if _SHORTEST_MS <= ms <= _LONGEST_MS:
            return ms
    raise InvalidInput(
        field, f"must be {FOREVER}, or from a minute to ten years with its unit, such as 12h or 90d"
    )


def format_period(period: PeriodMs | None) -> str | None:
    return format_ms(period) if isinstance(period, int) else period
