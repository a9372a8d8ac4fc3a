"""What pruning remembers, so that it need not look at the runs that it keeps."""

from sqlalchemy import BigInteger, Boolean, Column, Table
from sqlalchemy.dialects.postgresql import ARRAY

from taskflow.infrastructure.postgres.tables.base import Key, Time, identity, metadata, required

# At most one row.
pruning_turn = Table(
    "pruning_turn",
    metadata,
    Column("id", Boolean, primary_key=True),
    required("ends_at", Time),
)

# No run of this job, queue and status finished before `oldest`, those of workflows aside.
pruning_marks = Table(
    "pruning_marks",
    metadata,
    Column("job_id", BigInteger, primary_key=True),
    Column("queue", Key, primary_key=True),
    Column("status", Key, primary_key=True),
    required("oldest", Time),
)

# The runs of removed workflows, a few to a row, until they too are removed.
discarded_runs = Table(
    "discarded_runs",
    metadata,
    identity(),
    required("run_ids", ARRAY(BigInteger)),
)
