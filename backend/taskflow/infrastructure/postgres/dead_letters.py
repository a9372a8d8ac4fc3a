"""Dead letters and their groups.

A group has no row. It is counted from an index on its members, so no retry or purge can leave
its figures wrong.
"""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

import msgspec
from sqlalchemy import Select, cast, func, select, tuple_
from sqlalchemy.dialects.postgresql import JSON

from taskflow.application.ports.dead_letters import DeadLetter, GroupFilter
from taskflow.domain.attempts import Report
from taskflow.domain.dead_letters import DeadLetterGroup, signature_of
from taskflow.infrastructure.postgres.database import AnyRow, Database, columns
from taskflow.infrastructure.postgres.expressions import among
from taskflow.infrastructure.postgres.tables.definitions import jobs
from taskflow.infrastructure.postgres.tables.runs import attempts, finished_runs

_letters = finished_runs.c
_LAST_ATTEMPT = (attempts.c.run_id == _letters.id) & (attempts.c.number == _letters.attempt)
_LETTERS: Select[Any] = select(
    *_letters["id", "job_id", "queue", "attempt", "reason"],
    select(jobs.c.name).where(jobs.c.id == _letters.job_id).scalar_subquery().label("job"),
    select(attempts.c.report).where(_LAST_ATTEMPT).scalar_subquery().label("report"),
)

# The attempt's number tells this death from a later one, if the run was retried meanwhile.
_MARK_HANDLED = """
UPDATE taskflow.finished_runs
SET unhandled = false, fingerprint = ($3::text[])[width_bucket(id, $1)]
WHERE id = ANY($1::bigint[]) AND unhandled AND attempt = ($2::int[])[width_bucket(id, $1)]
RETURNING id
"""


def _report(row: AnyRow) -> Report:
    return Report(error=row.reason) if row.reason else msgspec.convert(row.report or {}, Report)


def _group(row: AnyRow) -> DeadLetterGroup:
    report = _report(row)
    signature = signature_of(report)
    return DeadLetterGroup(
        id=row.fingerprint,
        job_id=str(row.job_id),
        job=row.job,
        count=row.size,
        first_seen_at=row.first_at,
        last_seen_at=row.last_at,
        pattern=signature.pattern,
        location=signature.location,
        code=signature.code,
        example_run_id=str(row.id),
        example_error=report.error,
    )


class PostgresDeadLetters:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def unhandled(self, older_than: float, limit: int) -> list[int]:
        overdue = _letters.finished_at < func.now() - timedelta(seconds=older_than)
        waiting = select(_letters.id).where(_letters.unhandled, overdue)
        return await self._database.scalars(waiting.order_by(_letters.id).limit(limit))

    async def read_unhandled(self, ids: Sequence[int]) -> list[DeadLetter]:
        chosen = _LETTERS.where(among(_letters.id, ids), _letters.unhandled)
        return [
            DeadLetter(row.id, row.job_id, row.job, row.queue, row.attempt, _report(row))
            for row in await self._database.execute(chosen)
        ]

    async def mark_handled(self, letters: Sequence[tuple[DeadLetter, str]]) -> set[int]:
        rows = sorted((letter.run_id, letter.attempt, group) for letter, group in letters)
        return {row[0] for row in await self._database.hot(_MARK_HANDLED, *columns(rows))}

    async def places(self, group: str) -> list[tuple[str, str | None]]:
        host = cast(_letters.overrides, JSON)["host"].astext
        used = select(_letters.queue, host).where(_letters.fingerprint == group).distinct()
        return [(queue, host) for queue, host in await self._database.execute(used)]

    async def groups(
        self, where: GroupFilter, after: tuple[int, str] | None, limit: int
    ) -> list[DeadLetterGroup]:
        member = finished_runs.alias().c
        size = func.count()
        counted = select(
            member.fingerprint,
            size.label("size"),
            func.min(member.finished_at).label("first_at"),
            func.max(member.finished_at).label("last_at"),
            func.max(member.id).label("example"),
        ).where(member.fingerprint.is_not(None))
        for column, value in zip(member["fingerprint", "job_id", "queue"], where, strict=True):
            counted = counted if value is None else counted.where(column == value)
        if after:
            counted = counted.having(tuple_(-size, member.fingerprint) > (-after[0], after[1]))
        page = (
            counted.group_by(member.fingerprint)
            .order_by(size.desc(), member.fingerprint)
            .limit(limit)
            .subquery()
        )
        rows = await self._database.execute(
            _LETTERS.add_columns(page)
            .where(_letters.id == page.c.example)
            .order_by(page.c.size.desc(), page.c.fingerprint)
        )
        return [_group(row) for row in rows]
