"""What holds runs back."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Index,
    Integer,
    SmallInteger,
    Table,
    Text,
    text,
)
from sqlalchemy.dialects.postgresql import ARRAY

from taskflow.infrastructure.postgres.tables.base import Key, Time, identity, metadata, required

# The jobs and queues that hold runs back, as their definitions say. Most have no row.
gates = Table(
    "gates",
    metadata,
    Column("name", Key, primary_key=True),
    required("stage", SmallInteger),
    Column("job_id", BigInteger),
    Column("queue", Key),
    required("paused", Boolean),
    Column("most", Integer),
    Column("rate_count", Integer),
    Column("rate_per_ms", BigInteger),
    Column("key_path", ARRAY(Text)),
    Index("gates_job", "job_id", postgresql_where=text("job_id IS NOT NULL")),
    Index("gates_queue", "queue", postgresql_where=text("queue IS NOT NULL")),
)

# A token is taken when a run is admitted, and its window opens only once the attempt has started.
rate_tokens = Table(
    "rate_tokens",
    metadata,
    identity(),
    required("run_id", BigInteger),
    required("per_ms", BigInteger),
    Column("frees_at", Time),
    required("attempt", Integer),
    required("rule", Key),
    required("gate", Key),
    Index("rate_tokens_gate", "gate", "frees_at"),
    Index("rate_tokens_freeing", "frees_at"),
)
