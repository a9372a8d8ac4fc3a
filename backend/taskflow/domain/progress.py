"""How far a running attempt has got, in its own words."""

import re
from typing import Any

from taskflow.domain.documents import View
from taskflow.domain.errors import InvalidInput
from taskflow.domain.payloads import clean_text

_MAX_MESSAGE = 200
# Every JSON reader holds whole numbers up to here.
_MAX_AMOUNT = 2**53

_MARK = "::progress "
_AMOUNT = r"[0-9]{1,15}(?:\.[0-9]{1,20})?"
_LINE = re.compile(rf"^{_MARK}({_AMOUNT})(?:(%)|/({_AMOUNT}))?(?: (.*?))?\r?\n", re.MULTILINE)
_LONGEST_LINE = 1000


class Progress(View):
    done: int | float
    total: int | float | None = None
    message: str | None = None

    def __str__(self) -> str:
        amount = f"{self.done:,}"
        if self.total:
            share = min(100 * self.done // self.total, 100)
            amount = f"{share:.0f}% ({amount} of {self.total:,})"
        return f"{amount} {self.message}" if self.message else amount


def checked_progress(done: object, total: object = None, message: object = None) -> Progress:
    return Progress(
        _amount(done, "done"),
        None if total is None else _amount(total, "total"),
        clean_text(str(message)[:_MAX_MESSAGE]) if message else None,
    )


def _amount(value: Any, field: str) -> int | float:
    if not (hasattr(value, "__float__") and 0 <= value <= _MAX_AMOUNT):
        raise InvalidInput(field, f"must be a number from 0 to 2^53, not {value!r}")
    amount = float(value)
    return int(amount) if amount.is_integer() else amount


class ProgressLines:
    """Finds lines such as `::progress 3/10 resizing` in a stream, however it is cut up."""

    def __init__(self) -> None:
        self._unfinished = ""

    def feed(self, text: str) -> Progress | None:
        """The last report that this text completes."""
        text = self._unfinished + text
        end = text.rfind("\n") + 1
        self._unfinished = text[end : end + _LONGEST_LINE]
        if _MARK not in text or not (found := _LINE.findall(text, 0, end)):
            return None
        done, percent, total, message = found[-1]
        total = "100" if percent else total
        return checked_progress(float(done), float(total) if total else None, message)
