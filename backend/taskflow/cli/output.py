"""Printing for people and for scripts. Users' text is never allowed to drive the terminal."""

import re
import shutil
import sys
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from typing import Any, TypeVar

import click
import msgspec

T = TypeVar("T")

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_COLOURS = {
    "green": ("succeeded", "online", "active"),
    "red": ("dead_lettered", "failed", "timed_out", "lost"),
    "yellow": ("retrying", "waiting", "paused", "draining", "interrupted"),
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


def print_json(value: Any) -> None:
    text = msgspec.json.format(msgspec.json.encode(value)).decode()
    click.echo(_CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text))


def print_list(
    items: Iterable[T], columns: Mapping[str, Callable[[T], Any]], as_json: bool, noun: str
) -> None:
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
