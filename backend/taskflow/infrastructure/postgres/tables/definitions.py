"""What people define."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Index,
    LargeBinary,
    Table,
    Text,
    text,
)
from sqlalchemy.dialects.postgresql import ARRAY, JSON

from taskflow.infrastructure.postgres.tables.base import (
    Key,
    Time,
    identity,
    metadata,
    required,
    stamp,
)

# One row. Locking it orders changes to definitions.
installation = Table(
    "installation",
    metadata,
    Column("id", Text, primary_key=True),
    required("revision", BigInteger, "1"),
    required("signing_key", Text),
    required("setup_token", Text),
    required("callback_secret", Text),
    required("defaults", JSON, "'{}'"),
)

jobs = Table(
    "jobs",
    metadata,
    identity(),
    required("name", Key),
    required("queue", Key),
    required("paused", Boolean, "false"),
    Column("paused_by", Text),
    Column("paused_at", Time),
    # `json`, not `jsonb`, keeps the order of the user's keys.
    required("definition", JSON),
    Column("declaration", JSON),
    Column("declaration_digests", ARRAY(Text)),
    stamp("created_at"),
    stamp("updated_at"),
    Column("removed_at", Time),
    Index("jobs_name", "name", unique=True, postgresql_where=text("removed_at IS NULL")),
)

queues = Table(
    "queues",
    metadata,
    Column("name", Key, primary_key=True),
    required("paused", Boolean, "false"),
    Column("paused_by", Text),
    Column("paused_at", Time),
    required("definition", JSON, "'{}'"),
    stamp("created_at"),
)

secrets = Table(
    "secrets",
    metadata,
    Column("name", Key, primary_key=True),
    required("key_id", Text),
    required("sealed", LargeBinary),
    stamp("updated_at"),
)
