"""Workflows. Edges join steps rather than runs, so a batch of any size is one row."""

from typing import Any

from sqlalchemy import BigInteger, Boolean, Column, Index, Integer, LargeBinary, Table, Text, text
from sqlalchemy.dialects.postgresql import ARRAY

from taskflow.domain.workflows import Fate
from taskflow.infrastructure.postgres.tables.base import (
    Key,
    Time,
    identity,
    metadata,
    required,
    stamp,
)

FATES: tuple[Fate, ...] = ("succeeded", "failed", "cancelled", "skipped")


def _counts() -> list[Column[Any]]:
    return [required("total", Integer), *(required(fate, Integer, "0") for fate in FATES)]


# Whoever finishes, cancels or reopens one of a workflow's runs locks this row first.
workflows = Table(
    "workflows",
    metadata,
    identity(),
    stamp("created_at"),
    Column("finished_at", Time),
    # When pruning next looks at it.
    stamp("review_at"),
    *_counts(),
    required("status", Key),
    required("name", Text),
    Column("idempotency_key", Key),
    required("fingerprint", LargeBinary),
    Index("workflows_review", "review_at"),
    Index("workflows_status", "status", "id"),
    Index(
        "workflows_key",
        "idempotency_key",
        unique=True,
        postgresql_where=text("idempotency_key IS NOT NULL"),
    ),
)

workflow_steps = Table(
    "workflow_steps",
    metadata,
    # The workflow's ID and the step's name. As one column, a set of steps needs no join.
    Column("key", Key, primary_key=True),
    required("workflow_id", BigInteger),
    required("job_id", BigInteger),
    # Unless it is a batch.
    Column("run_id", BigInteger),
    Column("delay_ms", BigInteger),
    Column("expires_in_ms", BigInteger),
    required("place", Integer),
    *_counts(),
    required("is_held", Boolean),
    required("name", Key),
    required("needs", Key),
    required("parents", ARRAY(Text)),
    required("children", ARRAY(Text)),
    required("run_ids", ARRAY(BigInteger)),
    Index("workflow_steps_order", "workflow_id", "place"),
)
