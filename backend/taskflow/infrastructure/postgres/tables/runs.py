"""Runs and their history."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Index,
    Integer,
    LargeBinary,
    SmallInteger,
    Table,
    Text,
    text,
)
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

from taskflow.infrastructure.postgres.tables.base import (
    Key,
    Time,
    identity,
    metadata,
    required,
    stamp,
)

# Unfinished runs. No index covers a column that a claim changes, so a claim touches no index.
runs = Table(
    "runs",
    metadata,
    identity(),
    required("job_id", BigInteger),
    stamp("created_at"),
    stamp("ready_at"),
    Column("due_at", Time),
    Column("expires_at", Time),
    Column("started_at", Time),
    Column("executor_id", BigInteger),
    Column("worker_id", BigInteger),
    # Its place in line after its key's gate. It goes to the back, so that keys take turns.
    Column("turn", BigInteger),
    required("attempt", Integer, "0"),
    required("failures", Integer, "0"),
    required("priority", SmallInteger),
    # The last stage of gates that it has passed, whose slots it holds.
    required("passed", SmallInteger, "0"),
    required("isolated", Boolean, "false"),
    required("cancel_requested", Boolean, "false"),
    required("status", Key),
    required("trigger", Key),
    required("queue", Key),
    required("route", Key),
    Column("gate", Key),
    Column("key_gate", Key),
    # The running attempt's, as JSON.
    Column("progress", Text),
    Column("overrides", Text),
    # JSON as it was sent, which Postgres need not parse.
    required("payload", Text),
    Index(
        "runs_ready",
        "route",
        text("(-priority)"),
        "id",
        postgresql_where=text("due_at IS NULL AND gate IS NULL"),
    ),
    Index("runs_expiring", "expires_at", postgresql_where=text("expires_at IS NOT NULL")),
    Index("runs_due", "due_at", postgresql_where=text("due_at IS NOT NULL")),
    Index(
        "runs_gated",
        "gate",
        text("(-priority)"),
        text("coalesce(turn, id)"),
        postgresql_where=text("gate IS NOT NULL"),
    ),
    Index(
        "runs_key_slots", "key_gate", postgresql_where=text("passed >= 1 AND key_gate IS NOT NULL")
    ),
    Index("runs_job_slots", "job_id", postgresql_where=text("passed >= 2")),
    Index("runs_queue_slots", "queue", postgresql_where=text("passed >= 3")),
)

finished_runs = Table(
    "finished_runs",
    metadata,
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    required("job_id", BigInteger),
    required("created_at", Time),
    Column("started_at", Time),
    required("finished_at", Time),
    required("attempt", Integer),
    required("priority", SmallInteger),
    required("isolated", Boolean),
    # A dead letter that the DLQ's consumer has yet to see.
    required("unhandled", Boolean),
    required("status", Key),
    required("trigger", Key),
    required("queue", Key),
    Column("overrides", Text),
    required("payload", Text),
    Column("result", Text),
    # Why TaskFlow itself cancelled it.
    Column("reason", Text),
    # Its group in the DLQ, which the consumer sets.
    Column("fingerprint", Key),
    Index("finished_runs_job", "job_id", "queue", "status", "id"),
    Index("finished_runs_unusual", "status", "id", postgresql_where=text("status <> 'succeeded'")),
    Index("finished_runs_unhandled", "id", postgresql_where=text("unhandled")),
    Index(
        "finished_runs_groups",
        "fingerprint",
        "id",
        postgresql_include=["finished_at"],
        postgresql_where=text("fingerprint IS NOT NULL"),
    ),
)

attempts = Table(
    "attempts",
    metadata,
    Column("run_id", BigInteger, primary_key=True),
    required("worker_id", BigInteger),
    required("started_at", Time),
    required("finished_at", Time),
    Column("number", Integer, primary_key=True),
    required("outcome", Key),
    Column("report", JSONB),
)

run_logs = Table(
    "run_logs",
    metadata,
    Column("run_id", BigInteger, primary_key=True),
    Column("attempt", Integer, primary_key=True),
    Column("line", Integer, primary_key=True),
    required("at", Time),
    required("stream", Key),
    Column("level", Key),
    required("message", Text),
)

idempotency_keys = Table(
    "idempotency_keys",
    metadata,
    Column("key", Key, primary_key=True),
    Column("job_id", BigInteger, primary_key=True),
    required("fingerprint", LargeBinary),
    required("run_ids", ARRAY(BigInteger), "'{}'"),
    stamp("created_at"),
    Index("idempotency_keys_age", "created_at"),
)

# The latest run of each unique or debounce key. The key is free once that run has finished.
exclusive_keys = Table(
    "exclusive_keys",
    metadata,
    Column("job_id", BigInteger, primary_key=True),
    Column("debounces", Boolean, primary_key=True),
    Column("key", Key, primary_key=True),
    required("run_id", BigInteger),
)
