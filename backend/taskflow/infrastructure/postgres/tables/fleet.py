"""Workers."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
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

workers = Table(
    "workers",
    metadata,
    identity(),
    required("name", Text),
    required("host", Text),
    required("pid", Integer),
    required("queues", ARRAY(Text)),
    required("handlers", ARRAY(Text), "'{}'"),
    required("concurrency", Integer),
    required("running", Integer, "0"),
    required("lease_ms", Integer),
    required("status", Key, "'online'"),
    stamp("started_at"),
    stamp("heartbeat_at"),
    Index("workers_live", "id", postgresql_where=text("status IN ('online', 'draining')")),
)

worker_logs = Table(
    "worker_logs",
    metadata,
    Column("worker_id", BigInteger, primary_key=True),
    Column("id", BigInteger, primary_key=True),
    required("at", Time),
    required("level", Key),
    required("message", Text),
)

worker_samples = Table(
    "worker_samples",
    metadata,
    Column("worker_id", BigInteger, primary_key=True),
    Column("at", Time, primary_key=True),
    required("cpu_percent", Double),
    required("memory_bytes", BigInteger),
)

executors = Table(
    "executors",
    metadata,
    identity(),
    required("worker_id", BigInteger),
    required("pid", Integer),
    required("epoch", Integer, "0"),
    required("retired", Boolean, "false"),
    required("declarations", ARRAY(Text)),
)
