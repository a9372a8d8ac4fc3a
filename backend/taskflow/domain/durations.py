"""Durations as people type them."""

import re
from datetime import timedelta
from typing import TypeAlias

from taskflow.domain.errors import InvalidInput

Duration: TypeAlias = str | int | float | timedelta

_UNIT_MS = {"d": 86_400_000, "h": 3_600_000, "m": 60_000, "s": 1000, "ms": 1}
_NUMBER = r"[0-9]{1,15}(?:\.[0-9]{1,9})?"
_PART = re.compile(rf"({_NUMBER}) ?(ms|[smhd]) ?")
_PARTS = re.compile(rf"(?:{_PART.pattern}){{1,5}}")


def to_ms(duration: Duration, field: str = "") -> int:
    """Milliseconds in `90` (seconds), `90s`, `1h30m` or a timedelta."""
    seconds = duration.total_seconds() if isinstance(duration, timedelta) else duration
    text = f"{seconds:f}" if isinstance(seconds, float) else str(seconds).strip().lower()
    if re.fullmatch(_NUMBER, text):
        text += "s"
    if not _PARTS.fullmatch(text):
        reason = f"{duration!r:.60} is not a duration such as 90, 90s, 5m, 2h or 1d"
        raise InvalidInput(field, reason)
    return round(sum(float(amount) * _UNIT_MS[unit] for amount, unit in _PART.findall(text)))


def optional_ms(duration: Duration | None, field: str) -> int | None:
    return None if duration is None else to_ms(duration, field)


def format_ms(ms: float) -> str:
    """The two largest units, as in `1h30m` or `1s250ms`."""
    parts: list[str] = []
    rest = round(ms)
    for unit, size in _UNIT_MS.items():
        amount, rest = divmod(rest, size)
        if amount or parts:
            parts.append(f"{amount}{unit}" if amount else "")
    return "".join(parts[:2]) or "0ms"


def format_elapsed(seconds: float) -> str:
    """A time that was measured: past a second, its milliseconds are noise."""
    return format_ms(1000 * (seconds if seconds < 1 else round(seconds)))
