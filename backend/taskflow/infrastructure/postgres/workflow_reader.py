"""Workflows and their steps, as people see them."""

from collections.abc import Sequence
from typing import Any

import msgspec
from sqlalchemy import Select, select

from taskflow.domain.workflows import (
    Counts,
    Step,
    WorkflowStatus,
    WorkflowSummary,
)
from taskflow.infrastructure.postgres.database import Database
from taskflow.infrastructure.postgres.expressions import among
from taskflow.infrastructure.postgres.tables.definitions import jobs
from taskflow.infrastructure.postgres.tables.runs import runs
from taskflow.infrastructure.postgres.tables.workflows import FATES, workflow_steps, workflows


class PostgresWorkflowReader:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def summary(self, workflow_id: int) -> WorkflowSummary | None:
        found = await self._summaries(select(workflows).where(workflows.c.id == workflow_id))
        return found[0] if found else None

    async def page(
        self,
        status: WorkflowStatus | None,
        before: int | None,
        limit: int,
        job_ids: Sequence[int] | None,
    ) -> list[WorkflowSummary]:
        rows = select(workflows).order_by(workflows.c.id.desc()).limit(limit)
        if status:
            rows = rows.where(workflows.c.status == status)
        if job_ids is not None:
            step = workflow_steps.c
            others = select(step.key).where(
                step.workflow_id == workflows.c.id, ~among(step.job_id, job_ids)
            )
            rows = rows.where(~others.exists())
        if before is not None:
            rows = rows.where(workflows.c.id < before)
        return await self._summaries(rows)

    async def steps(self, workflow_id: int) -> list[Step]:
        step = workflow_steps.c
        rows = await self._database.execute(
            select(
                *step[("name", "job_id", "run_id", "parents", "needs", "is_held", "total", *FATES)],
                select(jobs.c.name).where(jobs.c.id == step.job_id).label("job"),
                select(runs.c.status).where(runs.c.id == step.run_id).label("live"),
            )
            .where(step.workflow_id == workflow_id)
            .order_by(step.place)
        )
        return [
            Step(
                name=row.name,
                job=row.job,
                job_id=str(row.job_id),
                after=row.parents,
                when=row.needs,
                status=_counts(row).fate or row.live or ("waiting" if row.is_held else "running"),
                counts=_counts(row),
                run_id=row.run_id and str(row.run_id),
            )
            for row in rows
        ]

    async def _summaries(self, statement: Select[Any]) -> list[WorkflowSummary]:
        return [
            WorkflowSummary(
                id=str(row.id),
                name=row.name,
                status=WorkflowStatus(row.status),
                counts=_counts(row),
                created_at=row.created_at,
                finished_at=row.finished_at,
            )
            for row in await self._database.execute(statement)
        ]


def _counts(row: Any) -> Counts:
    return msgspec.convert(row, Counts, from_attributes=True)
