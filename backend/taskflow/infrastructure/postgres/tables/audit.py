"""The audit log."""

from sqlalchemy import Index, Table, Text
from sqlalchemy.dialects.postgresql import ARRAY

from taskflow.infrastructure.postgres.tables.base import Key, Time, identity, metadata, required

audit = Table(
    "audit",
    metadata,
    identity(),
    # Not the transaction's start, so that times rise with IDs.
    required("at", Time, "clock_timestamp()"),
    required("actor", Text),
    required("actor_id", Key),
    required("action", Key),
    required("subject", Text),
    required("before", Text),
    required("after", Text),
    # All that finds the entry, so that one index serves every combination of filters.
    required("terms", ARRAY(Text)),
    Index("audit_terms", "terms", postgresql_using="gin"),
    Index("audit_at", "at"),
)
