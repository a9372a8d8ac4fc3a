"""Alert rules and their incidents."""

from sqlalchemy import BigInteger, Boolean, Column, ForeignKey, Index, Table, Text, text
from sqlalchemy.dialects.postgresql import JSON

from taskflow.infrastructure.postgres.tables.base import (
    Key,
    Time,
    identity,
    metadata,
    required,
    stamp,
)

IS_FIRING = text("resolved_at IS NULL")

alert_rules = Table(
    "alert_rules",
    metadata,
    Column("name", Key, primary_key=True),
    required("condition", Key),
    Column("job_id", BigInteger),
    Column("queue", Key),
    required("paused", Boolean),
    required("definition", JSON),
    stamp("updated_at"),
    stamp("watching_since"),
    stamp("checked_at"),
    stamp("due_at"),
)

# Dead letters and missed ticks that a rule has yet to see. Rows are only appended, so that neither
# the DLQ's consumer nor the scheduler waits for a check.
occurrences = Table(
    "occurrences",
    metadata,
    identity(),
    Column("rule", Key, ForeignKey(alert_rules.c.name, ondelete="CASCADE"), nullable=False),
    required("job_id", BigInteger),
    required("amount", BigInteger),
    required("detail", Text),
)

incidents = Table(
    "incidents",
    metadata,
    identity(),
    required("rule", Key),
    required("condition", Key),
    required("key", Key),
    required("subject", Text),
    required("detail", Text),
    required("count", BigInteger),
    stamp("started_at"),
    stamp("last_seen_at"),
    Column("resolved_at", Time),
    Index("incidents_firing", "rule", "key", unique=True, postgresql_where=IS_FIRING),
)
