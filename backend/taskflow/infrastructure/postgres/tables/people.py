"""Who may log in."""

from sqlalchemy import (
    Column,
    Integer,
    Table,
    Text,
)

from taskflow.infrastructure.postgres.tables.base import (
    Key,
    Time,
    identity,
    metadata,
    required,
    stamp,
)

users = Table(
    "users",
    metadata,
    identity(),
    Column("email", Key, nullable=False, unique=True),
    required("role", Key),
    required("password_hash", Text),
    required("credential_version", Integer, "1"),
    stamp("created_at"),
)

throttles = Table(
    "throttles",
    metadata,
    Column("key", Key, primary_key=True),
    required("hits", Integer),
    required("resets_at", Time),
)
