"""Replays of groups of dead letters."""

from sqlalchemy import BigInteger, Column, Index, Integer, Table, Text, text
from sqlalchemy.dialects.postgresql import JSONB

from taskflow.infrastructure.postgres.tables.base import (
    Key,
    Time,
    identity,
    metadata,
    required,
    stamp,
)

IS_ACTIVE = text("status IN ('canary', 'running')")

replays = Table(
    "replays",
    metadata,
    identity(),
    required("job_id", BigInteger),
    required("last_run_id", BigInteger, "0"),
    stamp("created_at"),
    stamp("sends_at"),
    # Set for as long as it has runs to send or to count.
    Column("due_at", Time),
    Column("finished_at", Time),
    required("canary", Integer),
    required("max_in_flight", Integer),
    required("total", Integer),
    required("succeeded", Integer, "0"),
    required("failed", Integer, "0"),
    required("skipped", Integer, "0"),
    required("failures_in_a_row", Integer, "0"),
    required("fingerprint", Key),
    required("status", Key),
    required("pattern", Text),
    required("created_by", Text),
    Column("reason", Text),
    required("rate", JSONB),
    required("sent", JSONB, "'{}'"),
    Index("replays_active", "fingerprint", unique=True, postgresql_where=IS_ACTIVE),
    Index("replays_due", "due_at", postgresql_where=text("due_at IS NOT NULL")),
)
