"""Who may log in, and with which keys."""

from sqlalchemy import (
    BigInteger,
    Column,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
    text,
)
from sqlalchemy.dialects.postgresql import ARRAY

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

api_keys = Table(
    "api_keys",
    metadata,
    identity(),
    required("name", Key),
    Column("digest", LargeBinary, nullable=False, unique=True),
    required("hint", Text),
    required("role", Key),
    Column("job_ids", ARRAY(BigInteger)),
    required("created_by", Text),
    stamp("created_at"),
    Column("expires_at", Time),
    Column("revoked_at", Time),
    Column("last_used_at", Time),
    Index("api_keys_name", "name", unique=True, postgresql_where=text("revoked_at IS NULL")),
)

throttles = Table(
    "throttles",
    metadata,
    Column("key", Key, primary_key=True),
    required("hits", Integer),
    required("resets_at", Time),
)
