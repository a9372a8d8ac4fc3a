"""Reads runs. Each statement covers both run tables, so a run on the move is never missed."""

from collections.abc import Sequence
from signal import Signals
from typing import Any

import msgspec
from msgspec import Raw
from sqlalchemy import (
    ColumnElement,
    Select,
    Subquery,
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
from taskflow.domain.progress import Progress
from taskflow.domain.runs import (
    MOST_AHEAD,
    NULL,
    Run,
    RunFilter,
    RunResult,
    RunStatus,
    RunSummary,
    parse_overrides,
)
from taskflow.infrastructure.postgres.database import AnyRow, Database
from taskflow.infrastructure.postgres.expressions import among
from taskflow.infrastructure.postgres.run_search import Search, id_range
from taskflow.infrastructure.postgres.tables.base import Time
from taskflow.infrastructure.postgres.tables.definitions import jobs
from taskflow.infrastructure.postgres.tables.fleet import workers
from taskflow.infrastructure.postgres.tables.runs import (
    attempts,
    finished_runs,
    run_logs,
    runs,
)

RECENT_LINES = 100
RECENT_ATTEMPTS = 1000
_MAX_INT = 2**31 - 1

_IN_LINE = """
SELECT FROM taskflow.runs
WHERE route = ANY(ARRAY[$1]) AND due_at IS NULL AND gate IS NULL AND status = 'queued'
"""
# Two ranges of the index. As one comparison of rows, the scan would not stop at the run.
AHEAD = f"""
SELECT count(*) FROM (
    ({_IN_LINE} AND -priority < $2 ORDER BY route, -priority, id LIMIT $4)
    UNION ALL
    ({_IN_LINE} AND -priority = $2 AND id < $3 ORDER BY route, -priority, id LIMIT $4)
    LIMIT $4
) AS ahead
"""

_SUMMARY = (
    *("id", "job_id", "queue", "status", "trigger", "priority", "attempt", "cancel_requested"),
    *("created_at", "due_at", "started_at", "finished_at", "overrides", "reason", "progress"),
)
_DETAIL = (*_SUMMARY, "payload", "result", "worker_id", "expires_at", "route")
# What each table shows for a column that only the other has.
_ABSENT: dict[str, ColumnElement[Any]] = {
    "cancel_requested": false(),
    "due_at": cast(null(), Time),
    "finished_at": cast(null(), Time),
    "reason": cast(null(), Text),
    "expires_at": cast(null(), Time),
    "route": cast(null(), runs.c.route.type),
    "progress": cast(null(), Text),
    "result": cast(null(), Text),
    "worker_id": cast(null(), runs.c.worker_id.type),
}


def _both_tables(names: Sequence[str], ids: Sequence[int] | Select[Any]) -> Subquery:
    parts = []
    for table in (runs, finished_runs):
        shown = [table.c[name] if name in table.c else _ABSENT[name].label(name) for name in names]
        if isinstance(ids, Select):
            chosen = table.c.id == any_(func.array(ids.scalar_subquery()))
        else:
            chosen = among(table.c.id, ids)
        parts.append(select(*shown).where(chosen))
    return union_all(*parts).subquery()


def _last_report(run: Subquery, field: str) -> Select[Any]:
    last = (attempts.c.run_id == run.c.id) & (attempts.c.number == run.c.attempt)
    return select(attempts.c.report[field].astext).where(last)


def _last_error(run: Subquery) -> ColumnElement[Any]:
    error = _last_report(run, "error").where(run.c.status != "succeeded")
    return func.coalesce(run.c.reason, error.scalar_subquery()).label("error")


def _described(run: Subquery) -> Select[Any]:
    job = select(jobs.c.name).where(jobs.c.id == run.c.job_id).label("job")
    ending = (_last_report(run, field).label(field) for field in ("exitCode", "signal"))
    return select(run, job, _last_error(run), *ending)


def _exit_code(row: AnyRow) -> int | None:
    if row.signal:
        return -int(Signals.__members__.get(row.signal, row.signal))
    return int(row.exitCode) if row.exitCode else None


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
        "exit_code": _exit_code(row),
        "cancel_requested": row.cancel_requested,
        "progress": _progress(row),
        "created_at": row.created_at,
        "run_at": row.due_at,
        "started_at": row.started_at,
        "finished_at": row.finished_at,
        "duration_ms": None if row.status == RunStatus.CANCELLED else _duration_ms(row),
    }


def _progress(row: AnyRow) -> Progress | None:
    return msgspec.json.decode(row.progress, type=Progress) if row.progress else None


def _duration_ms(row: AnyRow) -> float | None:
    if not (row.started_at and row.finished_at):
        return None
    return float(round((row.finished_at - row.started_at).total_seconds() * 1000, 3))


class PostgresRunReader:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def get(self, run_id: int) -> Run | None:
        run = _both_tables(_DETAIL, [run_id])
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
            runs_ahead=await self._ahead_of(row) if row.status == RunStatus.QUEUED else None,
            attempts=history,
            logs=await self._recent_logs(run_id) if row.attempt else [],
        )

    async def page(self, where: RunFilter, before: int | None, limit: int) -> list[RunSummary]:
        after, end = await id_range(self._database, where)
        before = min((bound for bound in (before, end) if bound is not None), default=None)
        found = Search(where, after, before, limit, newest_first=True).ids().cte()
        run = _both_tables(_SUMMARY, select(found))
        rows = await self._database.execute(_described(run).order_by(run.c.id.desc()))
        return [RunSummary(**_summary_fields(row)) for row in rows]

    async def ids(self, where: RunFilter, after: int, limit: int) -> list[int]:
        start, before = await id_range(self._database, where)
        search = Search(where, max(after, start or 0), before, limit, newest_first=False)
        return await self._database.scalars(search.ids())

    async def results(self, ids: Sequence[int]) -> list[RunResult]:
        run = _both_tables(["id", "status", "attempt", "result", "reason", "progress"], ids)
        rows = await self._database.execute(select(run, _last_error(run)))
        return [
            RunResult(
                str(row.id),
                RunStatus(row.status),
                Raw(row.result or "null"),
                row.error,
                _progress(row),
            )
            for row in rows
        ]

    async def logs(self, run_id: int, after: tuple[int, int], limit: int) -> list[LogLine]:
        place = run_logs.c.attempt, run_logs.c.line
        later = tuple_(*place) > tuple(min(number, _MAX_INT) for number in after)
        lines = select(run_logs).where(run_logs.c.run_id == run_id, later)
        return await self._database.structs(lines.order_by(*place).limit(limit), LogLine)

    async def _ahead_of(self, run: AnyRow) -> int:
        counted = await self._database.hot(AHEAD, run.route, -run.priority, run.id, MOST_AHEAD)
        return int(counted[0][0])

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
