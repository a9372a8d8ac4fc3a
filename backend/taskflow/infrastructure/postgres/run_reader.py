"""Reads runs. Each statement covers both run tables, so a run on the move is never missed."""

from collections.abc import Callable, Sequence
from typing import Any

import msgspec
from msgspec import Raw
from sqlalchemy import (
    ColumnElement,
    Select,
    Subquery,
    Table,
    Text,
    any_,
    cast,
    false,
    func,
    null,
    select,
    tuple_,
    union_all,
)

from taskflow.domain.attempts import Attempt
from taskflow.domain.logs import LogLine
from taskflow.domain.runs import (
    FINISHED,
    NULL,
    UNFINISHED,
    Run,
    RunFilter,
    RunResult,
    RunStatus,
    RunSummary,
    parse_overrides,
)
from taskflow.infrastructure.postgres.database import AnyRow, Database
from taskflow.infrastructure.postgres.expressions import among
from taskflow.infrastructure.postgres.tables.base import Time
from taskflow.infrastructure.postgres.tables.definitions import jobs
from taskflow.infrastructure.postgres.tables.fleet import workers
from taskflow.infrastructure.postgres.tables.runs import (
    attempts,
    finished_runs,
    idempotency_keys,
    run_logs,
    runs,
)

RECENT_LINES = 100
RECENT_ATTEMPTS = 1000
_MAX_INT = 2**31 - 1

_SUMMARY = (
    *("id", "job_id", "queue", "status", "trigger", "priority", "attempt", "cancel_requested"),
    *("created_at", "due_at", "started_at", "finished_at", "overrides", "reason"),
)
_DETAIL = (*_SUMMARY, "payload", "result", "worker_id", "expires_at")
# What each table shows for a column that only the other has.
_ABSENT: dict[str, ColumnElement[Any]] = {
    "cancel_requested": false(),
    "due_at": cast(null(), Time),
    "finished_at": cast(null(), Time),
    "reason": cast(null(), Text),
    "expires_at": cast(null(), Time),
    "result": cast(null(), Text),
    "worker_id": cast(null(), runs.c.worker_id.type),
}


def _both_tables(
    names: Sequence[str],
    where: RunFilter,
    narrow: Callable[[Select[Any], Table], Select[Any]] = lambda rows, _: rows,
) -> Subquery:
    parts = []
    for table, statuses in ((runs, UNFINISHED), (finished_runs, FINISHED)):
        shown = [table.c[name] if name in table.c else _ABSENT[name].label(name) for name in names]
        parts.append(narrow(select(*shown).where(*_conditions(table, statuses, where)), table))
    return union_all(*parts).subquery()


def _conditions(
    table: Table, statuses: Sequence[RunStatus], where: RunFilter
) -> list[ColumnElement[bool]]:
    conditions: list[ColumnElement[bool]] = []
    if where.statuses:
        wanted = [status for status in statuses if status in where.statuses]
        conditions.append(table.c.status.in_(wanted) if wanted else false())
    if where.ids is not None:
        conditions.append(among(table.c.id, where.ids))
    if where.key is not None:
        keyed = select(func.unnest(idempotency_keys.c.run_ids)).where(
            idempotency_keys.c.key == where.key
        )
        conditions.append(table.c.id == any_(func.array(keyed.scalar_subquery())))
    if where.job_id is not None:
        conditions.append(table.c.job_id == where.job_id)
    if where.queue is not None:
        conditions.append(table.c.queue == where.queue)
    if where.since is not None:
        conditions.append(table.c.created_at >= where.since)
    if where.until is not None:
        conditions.append(table.c.created_at < where.until)
    return conditions


def _last_error(run: Subquery) -> ColumnElement[Any]:
    last = (attempts.c.run_id == run.c.id) & (attempts.c.number == run.c.attempt)
    error = select(attempts.c.report["error"].astext).where(last, run.c.status != "succeeded")
    return func.coalesce(run.c.reason, error.scalar_subquery()).label("error")


def _described(run: Subquery) -> Select[Any]:
    job = select(jobs.c.name).where(jobs.c.id == run.c.job_id).scalar_subquery()
    return select(run, job.label("job"), _last_error(run))


def _summary_fields(row: AnyRow) -> dict[str, Any]:
    return {
        "id": str(row.id),
        "job_id": str(row.job_id),
        "job": row.job,
        "title": parse_overrides(row.overrides).title,
        "queue": row.queue,
        "status": RunStatus(row.status),
        "trigger": row.trigger,
        "priority": row.priority,
        "attempt": row.attempt,
        "error": row.error,
        "cancel_requested": row.cancel_requested,
        "created_at": row.created_at,
        "run_at": row.due_at,
        "started_at": row.started_at,
        "finished_at": row.finished_at,
        "duration_ms": None if row.status == RunStatus.CANCELLED else _duration_ms(row),
    }


def _duration_ms(row: AnyRow) -> float | None:
    if not (row.started_at and row.finished_at):
        return None
    return float(round((row.finished_at - row.started_at).total_seconds() * 1000, 3))


class PostgresRunReader:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def get(self, run_id: int) -> Run | None:
        run = _both_tables(_DETAIL, RunFilter(ids=(run_id,)))
        worker = select(workers.c.name).where(workers.c.id == run.c.worker_id).scalar_subquery()
        found = await self._database.execute(_described(run).add_columns(worker.label("worker")))
        if (row := found.first()) is None:
            return None
        running = row.status == RunStatus.RUNNING
        # The run may move on between these reads. Its history is cut to match the row.
        history = await self._attempts(run_id, row.attempt - running) if row.attempt else []
        if running:
            history.append(_attempt(row, row.attempt, None, {}))
        return Run(
            **_summary_fields(row),
            payload=Raw(row.payload),
            result=Raw(row.result) if row.result else NULL,
            overrides=parse_overrides(row.overrides),
            expires_at=row.expires_at,
            attempts=history,
            logs=await self._recent_logs(run_id) if row.attempt else [],
        )

    async def page(self, where: RunFilter, before: int | None, limit: int) -> list[RunSummary]:
        def newest(rows: Select[Any], table: Table) -> Select[Any]:
            rows = rows if before is None else rows.where(table.c.id < before)
            return rows.order_by(table.c.id.desc()).limit(limit)

        run = _both_tables(_SUMMARY, where, newest)
        rows = await self._database.execute(_described(run).order_by(run.c.id.desc()).limit(limit))
        return [RunSummary(**_summary_fields(row)) for row in rows]

    async def ids(self, where: RunFilter, after: int, limit: int) -> list[int]:
        def oldest(rows: Select[Any], table: Table) -> Select[Any]:
            return rows.where(table.c.id > after).order_by(table.c.id).limit(limit)

        run = _both_tables(["id"], where, oldest)
        return await self._database.scalars(select(run).order_by(run.c.id).limit(limit))

    async def results(self, ids: Sequence[int]) -> list[RunResult]:
        run = _both_tables(
            ["id", "status", "attempt", "result", "reason"], RunFilter(ids=tuple(ids))
        )
        rows = await self._database.execute(select(run, _last_error(run)))
        return [
            RunResult(str(row.id), RunStatus(row.status), Raw(row.result or "null"), row.error)
            for row in rows
        ]

    async def logs(self, run_id: int, after: tuple[int, int], limit: int) -> list[LogLine]:
        place = run_logs.c.attempt, run_logs.c.line
        later = tuple_(*place) > tuple(min(number, _MAX_INT) for number in after)
        lines = select(run_logs).where(run_logs.c.run_id == run_id, later)
        return await self._database.structs(lines.order_by(*place).limit(limit), LogLine)

    async def _recent_logs(self, run_id: int) -> list[LogLine]:
        newest_first = run_logs.c.attempt.desc(), run_logs.c.line.desc()
        lines = select(run_logs).where(run_logs.c.run_id == run_id).order_by(*newest_first)
        return (await self._database.structs(lines.limit(RECENT_LINES), LogLine))[::-1]

    async def _attempts(self, run_id: int, last: int) -> list[Attempt]:
        rows = await self._database.execute(
            select(attempts, workers.c.name.label("worker"))
            .outerjoin(workers, workers.c.id == attempts.c.worker_id)
            .where(attempts.c.run_id == run_id, attempts.c.number <= last)
            .order_by(attempts.c.number.desc())
            .limit(RECENT_ATTEMPTS)
        )
        return [_attempt(row, row.number, row.outcome, row.report or {}) for row in rows][::-1]


def _attempt(row: AnyRow, number: int, outcome: str | None, report: dict[str, Any]) -> Attempt:
    fields = {
        "number": number,
        "outcome": outcome,
        "workerId": str(row.worker_id),
        "worker": row.worker,
        "startedAt": row.started_at,
        "finishedAt": row.finished_at,
        "durationMs": _duration_ms(row),
    }
    return msgspec.convert(report | fields, Attempt)
