"""Counts of runs, and histograms of their attempts."""

from sqlalchemy import (
    BigInteger,
    Column,
    Double,
    Table,
)

from taskflow.infrastructure.postgres.tables.base import Key, Time, identity, metadata, required

# Hot paths only append here, since shared counter rows would make them wait for each other.
counter_deltas = Table(
    "counter_deltas",
    metadata,
    identity(),
    # None corrects the totals, as when a finished run is reopened, and leaves history alone.
    Column("at", Time),
    required("job_id", BigInteger),
    required("queue", Key),
    required("counter", Key),
    required("amount", BigInteger),
)

counter_rollups = Table(
    "counter_rollups",
    metadata,
    Column("span", Key, primary_key=True),
    Column("bucket", Time, primary_key=True),
    Column("job_id", BigInteger, primary_key=True),
    Column("queue", Key, primary_key=True),
    Column("counter", Key, primary_key=True),
    required("amount", BigInteger),
)

# Each executor adds to these every few seconds.
histogram_buckets = Table(
    "histogram_buckets",
    metadata,
    Column("measure", Key, primary_key=True),
    Column("job_id", BigInteger, primary_key=True),
    Column("queue", Key, primary_key=True),
    Column("bound", Double, primary_key=True),
    required("amount", BigInteger),
    # Only the sum over a histogram's buckets has a meaning.
    required("seconds", Double),
)
