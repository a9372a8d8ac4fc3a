"""Small Core expressions that several stores use."""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import BigInteger, ColumnElement, Table, Text, any_, case, cast, func, literal
from sqlalchemy.dialects.postgresql import ARRAY


def among(column: ColumnElement[Any], ids: Iterable[int]) -> ColumnElement[bool]:
    """`IN` with one array parameter, however many IDs there are."""
    return column == any_(literal(list(ids), ARRAY(BigInteger)))


def pause_of(table: Table, paused: ColumnElement[bool], by: str) -> dict[str, Any]:
    """The values that pause or resume a job or a queue. Of two pauses, the first stands."""
    return {
        "paused": paused,
        "paused_by": case((paused, func.coalesce(table.c.paused_by, by))),
        "paused_at": case((paused, func.coalesce(table.c.paused_at, func.now()))),
    }


def as_text(column: Any) -> Any:
    """IDs are numbers in Postgres and strings everywhere else."""
    return cast(column, Text).label(column.name)
