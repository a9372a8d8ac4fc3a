"""Keyset paging, as every list does it."""

from collections.abc import Callable
from typing import TypeVar

from taskflow.domain.documents import Page, is_id
from taskflow.domain.errors import InvalidInput

T = TypeVar("T")

BAD_CURSOR = ("cursor", "is not one that this list gave out")


def page_of(rows: list[T], limit: int, cursor_of: Callable[[T], str]) -> Page[T]:
    """`rows` was fetched with a limit of one more, to see whether the list goes on."""
    items = rows[:limit]
    return Page(items, cursor_of(items[-1]) if len(rows) > limit else None)


def page_by_name(rows: list[T], limit: int, name_of: Callable[[T], str]) -> Page[T]:
    """`name_cursor` reads its cursor."""
    return page_of(rows, limit, lambda row: name_of(row).encode().hex())


def name_cursor(cursor: str | None) -> str:
    try:
        name = bytes.fromhex(cursor or "").decode()
    except ValueError:
        raise InvalidInput(*BAD_CURSOR) from None
    if not name.isprintable():
        raise InvalidInput(*BAD_CURSOR)
    return name


def id_cursor(cursor: str) -> int:
    if not is_id(cursor):
        raise InvalidInput(*BAD_CURSOR)
    return int(cursor)


def pair_cursor(cursor: str | None) -> tuple[int, int]:
    """Two numbers, as in `2-150`."""
    first, _, second = (cursor or "0-0").partition("-")
    return id_cursor(first), id_cursor(second)
