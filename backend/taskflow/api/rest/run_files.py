"""Runs as CSV and a log as text, written a page at a time."""

import csv
import io
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from datetime import UTC, datetime
from typing import TypeVar

from litestar.response import Stream

from taskflow.domain.documents import Page
from taskflow.domain.logs import MAX_LINE, LogLine
from taskflow.domain.runs import RunSummary

T = TypeVar("T")
Pages = Callable[[str | None], Awaitable[Page[T]]]

CSV = "text/csv"
TEXT = "text/plain"

# Without it, Excel does not read a file as UTF-8.
_BYTE_ORDER_MARK = "\ufeff"
# What a spreadsheet would take for a formula, or turn into a number, a date or a truth value.
_NOT_READ_AS_TEXT = re.compile(r"\s*[=+\-@]|[\t\r\n']|(?:[\d\s.,:/%$()e+-]+|true|false)\Z", re.I)


def _text(value: str | None) -> str | None:
    return f"'{value}" if value and _NOT_READ_AS_TEXT.match(value) else value


def _time(value: datetime | None) -> str | None:
    """Spreadsheets read this as a time, and RFC 3339 as text."""
    return value.astimezone(UTC).isoformat(" ")[:19] if value else None


_COLUMNS: dict[str, Callable[[RunSummary], str | float | None]] = {
    "id": lambda run: int(run.id),
    "job": lambda run: _text(run.job),
    "title": lambda run: _text(run.title),
    "queue": lambda run: _text(run.queue),
    "status": lambda run: run.status,
    "trigger": lambda run: run.trigger,
    "priority": lambda run: run.priority,
    "attempts": lambda run: run.attempt,
    "created_utc": lambda run: _time(run.created_at),
    "started_utc": lambda run: _time(run.started_at),
    "finished_utc": lambda run: _time(run.finished_at),
    "duration_ms": lambda run: run.duration_ms,
    "exit_code": lambda run: run.exit_code,
    "error": lambda run: _text(run.error),
}


def _csv(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    return text.getvalue()


async def runs_file(pages: Pages[RunSummary]) -> Stream:
    def rows(runs: list[RunSummary]) -> str:
        return _csv([cell(run) for cell in _COLUMNS.values()] for run in runs)

    return await _file("runs.csv", CSV, pages, rows, _BYTE_ORDER_MARK + _csv([_COLUMNS]))


async def log_file(run_id: str, pages: Pages[LogLine]) -> Stream:
    def text(lines: list[LogLine]) -> str:
        # A line of the greatest length is a piece, which the next one continues.
        return "".join(line.message + "\n" * (len(line.message) < MAX_LINE) for line in lines)

    return await _file(f"run-{run_id}.log", TEXT, pages, text)


async def _file(
    name: str, media_type: str, pages: Pages[T], write: Callable[[list[T]], str], header: str = ""
) -> Stream:
    async def chunks(page: Page[T]) -> AsyncIterator[str]:
        yield header + write(page.items)
        while page.next_cursor:
            page = await pages(page.next_cursor)
            yield write(page.items)

    # The first page is read before the answer begins, so that it can still be refused.
    first = await pages(None)
    headers = {
        "Content-Disposition": f'attachment; filename="{name}"',
        "X-Content-Type-Options": "nosniff",
    }
    return Stream(chunks(first), media_type=media_type, headers=headers)
