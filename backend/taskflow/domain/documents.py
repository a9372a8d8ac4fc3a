"""The shape shared by everything that users send and receive, and how it is checked."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Annotated, Any, Generic, TypeVar

import msgspec
from msgspec import Meta

from taskflow.domain.errors import InvalidInput, NotFound

T = TypeVar("T")
S = TypeVar("S", bound=msgspec.Struct)

YEAR_MS = 366 * 24 * 3600 * 1000
MAX_PAGE = 1000

# `\Z` is not JSON Schema, and Python's `$` lets a final newline through: hence the look-ahead.
Slug = Annotated[str, Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.:-]{0,99}$(?!\n)")]
Priority = Annotated[int, Meta(ge=-100, le=100, description="Higher runs first.")]
DelayMs = Annotated[int, Meta(ge=0, le=10 * YEAR_MS)]
TimeoutMs = Annotated[int, Meta(ge=1, le=YEAR_MS)]
Instant = Annotated[datetime, Meta(tz=True)]
AttemptCount = Annotated[int, Meta(ge=1, le=1_000_000)]


class Document(msgspec.Struct, rename="camel", forbid_unknown_fields=True):
    """camelCase on the wire; a misspelt field is an error rather than a silent default."""


class Value(msgspec.Struct, frozen=True, rename="camel", forbid_unknown_fields=True):
    """A document that never changes, and so can be a default or a key."""


class View(Document, forbid_unknown_fields=False):
    """Only ever sent by the server. A newer one may add fields, and clients pass over them."""


class Page(View, Generic[T]):
    items: list[T]
    next_cursor: str | None = None


def is_id(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) <= 18


def parse_id(text: str, noun: str) -> int:
    if not is_id(text):
        raise NotFound(f"there is no {noun} {text[:40]!r}")
    return int(text)


def check_instant(instant: datetime | None, field: str) -> None:
    if instant and instant.tzinfo is None:
        raise InvalidInput(field, "needs a time zone, as in 2030-01-31T06:00:00Z")
    if instant and not 1970 <= instant.year < 9000:
        raise InvalidInput(field, "must be between the years 1970 and 9000")


def convert(value: Any, into: type[T]) -> T:
    """Check plain data against a type."""
    with naming_the_field():
        return msgspec.convert(value, into)


def narrowed(struct: msgspec.Struct, kind: type[S]) -> S:
    """As its base class `kind`, without what the subclass adds."""
    return kind(**{field: getattr(struct, field) for field in kind.__struct_fields__})


def without_nones(values: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None}


def merge_patch(base: Any, patch: Any) -> Any:
    """RFC 7396: objects merge, null removes, anything else replaces."""
    if not isinstance(patch, dict):
        return patch
    merged = dict(base) if isinstance(base, dict) else {}
    for key, value in patch.items():
        if value is None:
            merged.pop(key, None)
        else:
            merged[key] = merge_patch(merged.get(key), value)
    return merged


@contextmanager
def within(parent: str) -> Iterator[None]:
    """Report errors as being about a part of `parent`."""
    try:
        yield
    except InvalidInput as error:
        raise error.under(parent) from None


@contextmanager
def naming_the_field() -> Iterator[None]:
    try:
        yield
    except msgspec.ValidationError as error:
        raise invalid_input(error) from None


def invalid_input(error: msgspec.ValidationError) -> InvalidInput:
    """msgspec has the path only in its message."""
    reason, _, path = str(error).partition(" - at ")
    parent = path.removeprefix("`key` in ").strip("`").removeprefix("$").removeprefix(".")
    if named := re.fullmatch(r"Object (missing|contains) \w+ field `(.*)`", reason, re.DOTALL):
        problem = "is required" if named[1] == "missing" else "is not a known field"
        return InvalidInput(named[2][:100], problem).under(parent)
    if "matching regex '^[A-Za-z0-9][" in reason:
        reason = "must be up to 100 letters, digits and _ . : -, starting with a letter or digit"
    return InvalidInput(parent, reason[0].lower() + reason[1:300])
