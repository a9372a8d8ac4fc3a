"""What the tables share."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Column,
    DateTime,
    Identity,
    MetaData,
    Text,
    func,
    text,
)

SCHEMA = "taskflow"
metadata = MetaData(schema=SCHEMA)

# Compared byte by byte: faster, and the same order on every server.
Key = Text(collation="C")
Time = DateTime(timezone=True)


def identity() -> Column[int]:
    return Column("id", BigInteger, Identity(), primary_key=True)


def required(name: str, kind: Any, default: str | None = None) -> Column[Any]:
    return Column(name, kind, nullable=False, server_default=text(default) if default else None)


def stamp(name: str) -> Column[Any]:
    return Column(name, Time, nullable=False, server_default=func.now())
