"""Printing for people and for scripts. Users' text is never allowed to drive the terminal."""

import re
import shutil
import sys
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from typing import Any, TypeAlias, TypeVar

import click
import msgspec

from taskflow.domain.durations import format_ms

T = TypeVar("T")
Columns: TypeAlias = Mapping[str, Callable[[T], Any]]

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")
yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
limit_option = click.option(
    "--limit",
    "-n",
    type=click.IntRange(min=0),
    default=50,
    show_default=True,
    callback=lambda _context, _option, limit: limit or None,
    help="The most to list; 0 for all.",
)

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_COLOURS = {
    "green": ("succeeded", "online", "active"),
    "red": ("dead_lettered", "failed", "timed_out", "lost", "missed", "halted", "firing"),
    "yellow": ("retrying", "waiting", "paused", "draining", "interrupted", "skipped"),
    "cyan": ("running",),
}
_COLOUR_OF = {word: colour for colour, words in _COLOURS.items() for word in words}


def plain(text: str, *, keep_lines: bool = False) -> str:
    text = _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)
    return text if keep_lines else text.replace("\n", " ").replace("\t", " ")


def cell(value: Any) -> str:
    if isinstance(value, datetime):
        return value.astimezone().strftime("%Y-%m-%d %H:%M:%S")
    return "-" if value in (None, "") else plain(str(value))


def duration(ms: float | None) -> str | None:
    return None if ms is None else format_ms(ms)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def compact_json(value: Any) -> str | None:
    text = msgspec.json.format(msgspec.json.encode(value), indent=0).decode()
    return None if text == "null" else text


def print_json(value: Any, indent: int = 2) -> None:
    text = msgspec.json.format(msgspec.json.encode(value), indent=indent).decode()
    click.echo(_CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text))


def print_log(lines: Iterable[T], show: Callable[[T], None], as_json: bool, follow: bool) -> None:
    """A log that is followed has no end to close an array at, so its JSON is an object a line."""
    if as_json and not follow:
        print_json(list(lines))
        return
    for line in lines:
        print_json(line, indent=0) if as_json else show(line)


def report(changed: Any, as_json: bool, message: str) -> None:
    """The outcome of a change: the thing itself for scripts, a sentence for people."""
    print_json(changed) if as_json else note(message)


def print_details(details: Mapping[str, Any]) -> None:
    """One thing, a line for each of its parts that is set."""
    shown = {name: cell(value) for name, value in details.items() if value not in (None, "")}
    width = max(map(len, shown))
    for name, text in shown.items():
        label = click.style(name.ljust(width), bold=True)
        click.echo(f"{label}  {click.style(text, fg=_COLOUR_OF.get(text))}")


def print_list(items: Iterable[T], columns: Columns[T], as_json: bool, noun: str) -> None:
    items = list(items)
    if as_json:
        print_json(items)
    elif items:
        print_table([list(columns), *([cell(f(item)) for f in columns.values()] for item in items)])
    else:
        note(f"No {noun}.")


def print_table(rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    # The last column takes what room a terminal has left.
    room = max(shutil.get_terminal_size().columns - sum(widths[:-1]) - 2 * len(widths), 20)
    for number, (*first, last) in enumerate(rows):
        if sys.stdout.isatty() and len(last) > room:
            last = last[: room - 1] + "…"
        padded = [text.ljust(width) for text, width in zip(first, widths, strict=False)]
        styled = [
            click.style(text, fg=_COLOUR_OF.get(text.rstrip()), bold=number == 0)
            for text in (*padded, last)
        ]
        click.echo("  ".join(styled))


def note(message: str) -> None:
    """For people. It goes to stderr, so that stdout holds only what scripts want."""
    click.echo(plain(message, keep_lines=True), err=True)


def confirm(question: str, yes: bool) -> None:
    """Before something that cannot be undone. Only a person at a terminal is asked."""
    if not yes and sys.stdin.isatty():
        click.confirm(plain(question), abort=True, err=True)
