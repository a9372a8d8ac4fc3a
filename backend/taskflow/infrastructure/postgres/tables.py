"""The schema. A test holds it equal to what the migrations build."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Identity,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    SmallInteger,
    Table,
    Text,
    func,
    text,
)
from sqlalchemy.dialects.postgresql import ARRAY, JSON, JSONB

SCHEMA = "taskflow"
metadata = MetaData(schema=SCHEMA)

# Compared byte by byte: faster, and the same order on every server.
Key = Text(collation="C")
Time = DateTime(timezone=True)


def _id() -> Column[int]:
    return Column("id", BigInteger, Identity(), primary_key=True)


def _required(name: str, kind: Any, default: str | None = None) -> Column[Any]:
    return Column(name, kind, nullable=False, server_default=text(default) if default else None)


def _stamp(name: str) -> Column[Any]:
    return Column(name, Time, nullable=False, server_default=func.now())


# One row. Locking it orders changes to definitions.
installation = Table(
    "installation",
    metadata,
    Column("id", Text, primary_key=True),
    _required("revision", BigInteger, "1"),
    _required("signing_key", Text),
    _required("setup_token", Text),
)

jobs = Table(
    "jobs",
    metadata,
    _id(),
    _required("name", Key),
    _required("queue", Key),
    _required("paused", Boolean, "false"),
    # `json`, not `jsonb`, keeps the order of the user's keys.
    _required("definition", JSON),
    Column("declaration", JSON),
    Column("declaration_digests", ARRAY(Text)),
    _stamp("created_at"),
    _stamp("updated_at"),
    Column("removed_at", Time),
    Index("jobs_name", "name", unique=True, postgresql_where=text("removed_at IS NULL")),
    Index("jobs_paused", "id", postgresql_where=text("paused")),
)

# Unfinished runs. No index covers a column that a claim changes, so a claim touches no index.
runs = Table(
    "runs",
    metadata,
    _id(),
    _required("job_id", BigInteger),
    _stamp("created_at"),
    _stamp("ready_at"),
    Column("due_at", Time),
    Column("started_at", Time),
    Column("executor_id", BigInteger),
    Column("worker_id", BigInteger),
    _required("attempt", Integer, "0"),
    _required("failures", Integer, "0"),
    _required("priority", SmallInteger),
    _required("isolated", Boolean, "false"),
    _required("cancel_requested", Boolean, "false"),
    _required("status", Key),
    _required("trigger", Key),
    _required("queue", Key),
    _required("route", Key),
    Column("gate", Key),
    Column("overrides", Text),
    # JSON as it was sent, which Postgres need not parse.
    _required("payload", Text),
    Index(
        "runs_ready",
        "route",
        text("(-priority)"),
        "id",
        postgresql_where=text("due_at IS NULL AND gate IS NULL"),
    ),
    Index("runs_due", "due_at", postgresql_where=text("due_at IS NOT NULL")),
    Index(
        "runs_gated", "gate", text("(-priority)"), "id", postgresql_where=text("gate IS NOT NULL")
    ),
)

finished_runs = Table(
    "finished_runs",
    metadata,
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    _required("job_id", BigInteger),
    _required("created_at", Time),
    Column("started_at", Time),
    _required("finished_at", Time),
    _required("attempt", Integer),
    _required("priority", SmallInteger),
    _required("isolated", Boolean),
    # A dead letter that the DLQ's consumer has yet to see.
    _required("unhandled", Boolean),
    _required("status", Key),
    _required("trigger", Key),
    _required("queue", Key),
    Column("overrides", Text),
    _required("payload", Text),
    Column("result", Text),
    Index("finished_runs_job", "job_id", "id"),
    Index("finished_runs_unusual", "status", "id", postgresql_where=text("status <> 'succeeded'")),
    Index("finished_runs_unhandled", "id", postgresql_where=text("unhandled")),
)

attempts = Table(
    "attempts",
    metadata,
    Column("run_id", BigInteger, primary_key=True),
    _required("worker_id", BigInteger),
    _required("started_at", Time),
    _required("finished_at", Time),
    Column("number", Integer, primary_key=True),
    _required("outcome", Key),
    Column("report", JSONB),
)

run_logs = Table(
    "run_logs",
    metadata,
    Column("run_id", BigInteger, primary_key=True),
    Column("attempt", Integer, primary_key=True),
    Column("line", Integer, primary_key=True),
    _required("at", Time),
    _required("stream", Key),
    Column("level", Key),
    _required("message", Text),
)

idempotency_keys = Table(
    "idempotency_keys",
    metadata,
    Column("job_id", BigInteger, primary_key=True),
    Column("key", Key, primary_key=True),
    _required("fingerprint", LargeBinary),
    _required("run_ids", ARRAY(BigInteger), "'{}'"),
    _stamp("created_at"),
    Index("idempotency_keys_age", "created_at"),
)

workers = Table(
    "workers",
    metadata,
    _id(),
    _required("name", Text),
    _required("host", Text),
    _required("pid", Integer),
    _required("queues", ARRAY(Text)),
    _required("handlers", ARRAY(Text), "'{}'"),
    _required("concurrency", Integer),
    _required("running", Integer, "0"),
    _required("lease_ms", Integer),
    _required("status", Key, "'online'"),
    _stamp("started_at"),
    _stamp("heartbeat_at"),
    Index("workers_live", "id", postgresql_where=text("status IN ('online', 'draining')")),
)

executors = Table(
    "executors",
    metadata,
    _id(),
    _required("worker_id", BigInteger),
    _required("pid", Integer),
    _required("epoch", Integer, "0"),
    _required("retired", Boolean, "false"),
    _required("declarations", ARRAY(Text)),
)

# Hot paths only append here, since shared counter rows would make them wait for each other.
counter_deltas = Table(
    "counter_deltas",
    metadata,
    _id(),
    # None corrects the totals, as when a finished run is reopened, and leaves history alone.
    Column("at", Time),
    _required("job_id", BigInteger),
    _required("queue", Key),
    _required("counter", Key),
    _required("amount", BigInteger),
)

counter_rollups = Table(
    "counter_rollups",
    metadata,
    Column("span", Key, primary_key=True),
    Column("bucket", Time, primary_key=True),
    Column("job_id", BigInteger, primary_key=True),
    Column("queue", Key, primary_key=True),
    Column("counter", Key, primary_key=True),
    _required("amount", BigInteger),
)

users = Table(
    "users",
    metadata,
    _id(),
    Column("email", Key, nullable=False, unique=True),
    _required("role", Key),
    _required("password_hash", Text),
    _required("credential_version", Integer, "1"),
    _stamp("created_at"),
)

throttles = Table(
    "throttles",
    metadata,
    Column("key", Key, primary_key=True),
    _required("hits", Integer),
    _required("resets_at", Time),
)
