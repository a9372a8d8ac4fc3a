"""Schedules, and the ledger of their ticks."""

from sqlalchemy import BigInteger, Boolean, Column, Index, Table, Text, text

from taskflow.infrastructure.postgres.tables.base import (
    Key,
    Time,
    identity,
    metadata,
    required,
    stamp,
)

# Whoever holds a row's lock decides its ticks, so none makes two runs.
schedules = Table(
    "schedules",
    metadata,
    Column("job_id", BigInteger, primary_key=True, autoincrement=False),
    required("set_at", Time),
    Column("next_tick_at", Time),
    Column("last_tick_at", Time),
    required("run_count", BigInteger),
    Column("last_run_id", BigInteger),
    required("paused", Boolean),
    required("one_at_a_time", Boolean),
    required("definition", Text),
    required("description", Text),
    Index("schedules_due", "next_tick_at", postgresql_where=text("next_tick_at IS NOT NULL")),
)

ticks = Table(
    "ticks",
    metadata,
    identity(),
    required("job_id", BigInteger),
    required("at", Time),
    required("last_at", Time),
    required("count", BigInteger),
    Column("run_id", BigInteger),
    stamp("recorded_at"),
    required("outcome", Key),
    Index("ticks_job", "job_id", "id"),
    Index(
        "ticks_job_unusual", "outcome", "job_id", "id", postgresql_where=text("outcome <> 'ran'")
    ),
    Index("ticks_unusual", "outcome", "id", postgresql_where=text("outcome <> 'ran'")),
)
