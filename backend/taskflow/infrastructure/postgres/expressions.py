"""Small Core expressions that several stores use."""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import BigInteger, ColumnElement, Text, any_, cast, literal
from sqlalchemy.dialects.postgresql import ARRAY


def among(column: ColumnElement[Any], ids: Iterable[int]) -> ColumnElement[bool]:
    """`IN` with one array parameter, however many IDs there are."""
    return column == any_(literal(list(ids), ARRAY(BigInteger)))


def as_text(column: Any) -> Any:
    """IDs are numbers in Postgres and strings everywhere else."""
    return cast(column, Text).label(column.name)
