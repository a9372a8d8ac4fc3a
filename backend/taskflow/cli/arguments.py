"""Values as people type them. Each reader takes text, and raises `InvalidInput`."""

import codecs
import os
import re
import sys
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, TypeAlias

import click
import msgspec

from taskflow.cli.session import is_local
from taskflow.domain.documents import YEAR_MS, check_instant, within
from taskflow.domain.durations import to_ms
from taskflow.domain.errors import InvalidInput
from taskflow.domain.limits import read_rate
from taskflow.domain.payloads import decode_document

Decorator: TypeAlias = Callable[[Callable[..., Any]], Callable[..., Any]]


def together(*decorators: Decorator) -> Decorator:
    """Several options as one decorator, in the order that `--help` lists them."""

    def apply(command: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


class Parsed(click.ParamType[Any]):
    """Makes a reader an option's type. Its errors name the option."""

    def __init__(self, name: str, read: Callable[[str], Any]) -> None:
        self.name = name
        self._read = read

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self._read(value)
        except InvalidInput as error:
            raise InvalidInput(param.opts[0] if param else "", error.reason) from None


def read_name(text: str) -> str:
    # An unset shell variable must not turn a filter into "everything".
    if not text:
        raise InvalidInput("", "is empty")
    return text


def read_when(text: str) -> datetime | timedelta:
    """An offset stays one, so that the server's clock decides and a repeat is the same request."""
    text = text.strip()
    return _read_offset(text[1:]) if text.startswith("+") else _read_instant(text, "+10m")


def read_past(text: str) -> datetime:
    """A time, or how long ago."""
    text = text.strip()
    if re.fullmatch(r"-?([0-9.]+[a-z]+)+", text):
        return datetime.now(UTC) - _read_offset(text.removeprefix("-"))
    return _read_instant(text, "2h")


def _read_offset(text: str) -> timedelta:
    if (ms := to_ms(text)) > 10 * YEAR_MS:
        raise InvalidInput("", "must be within ten years")
    return timedelta(milliseconds=ms)


def _read_instant(text: str, offset_example: str) -> datetime:
    # Fewer digits are a date or a forgotten "+", and more are milliseconds.
    if re.fullmatch(r"@?[0-9]{9,10}(\.[0-9]+)?", text):
        return datetime.fromtimestamp(float(text.removeprefix("@")), UTC)
    try:
        instant = datetime.fromisoformat(text.upper())
    except ValueError:
        raise InvalidInput(
            "",
            f"{text[:60]!r} is not a time such as '2030-01-31 06:00', 2030-01-31T06:00Z, "
            f"a Unix time in seconds or {offset_example}",
        ) from None
    check_instant(instant.replace(tzinfo=UTC), "")
    if instant.timestamp() != instant.replace(fold=1).timestamp():
        raise InvalidInput("", f"the clocks change at {text}: add an offset such as +01:00")
    return instant.astimezone(UTC)


def read_file(name: str) -> bytes:
    """`-` is stdin."""
    try:
        content = sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes()
    except OSError as error:
        raise InvalidInput("", f"cannot read {name}: {error.strerror}") from None
    return content.removeprefix(codecs.BOM_UTF8)


def read_text(name: str) -> str:
    content = read_file(name)
    try:
        return content.decode()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InvalidInput("", f"line {line} is not UTF-8") from None


def read_json(text: str) -> msgspec.Raw:
    """Kept as it was written, so that no number is rounded."""
    content = read_file(text[1:]) if text.startswith("@") else os.fsencode(text)
    return decode_document(content, msgspec.Raw)


def read_variable(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals and name not in os.environ:
        raise InvalidInput("", f"{name} is not set here: write {name}=VALUE")
    return name, value if equals else os.environ[name]


def read_header(text: str) -> tuple[str, str]:
    name, colon, value = text.partition(":")
    if not colon:
        raise InvalidInput("", "must be written as 'Name: value'")
    return name.strip(), value.strip()


def read_statuses(text: str) -> list[int | str]:
    parts = text.lower().replace(",", " ").split()
    return [int(part) if re.fullmatch("[0-9]{3}", part) else part for part in parts]


def read_worker_path(text: str) -> str:
    """A relative path means something only if the server is on this machine."""
    if text in ("", "-") or text.startswith("~") or not is_local():
        return text
    return str(Path(text).absolute())


def read_hidden(prompt: str, *, confirm: bool = False) -> str:
    """Never from an argument, which other users and the shell's history would see."""
    if sys.stdin.isatty():
        return str(click.prompt(prompt, hide_input=True, confirmation_prompt=confirm, err=True))
    with within("stdin"):
        return read_text("-").removesuffix("\n").removesuffix("\r")


DURATION_MS = Parsed("duration", to_ms)
DURATION = Parsed("duration", _read_offset)
RATE = Parsed("rate", read_rate)
WHEN = Parsed("when", read_when)
PAST = Parsed("when", read_past)
JSON = Parsed("json", read_json)
TEXT_FILE = Parsed("file", read_text)
VARIABLE = Parsed("name=value", read_variable)
HEADER = Parsed("'name: value'", read_header)
STATUSES = Parsed("statuses", read_statuses)
WORKER_PATH = Parsed("path", read_worker_path)
URL = Parsed("url", str)
NAME = Parsed("name", read_name)
KEY = Parsed("key", read_name)
