"""Finds the next runs that match a filter, however few do, in tables that have few indexes.

Every index slows the settling of runs, and the planner cannot tell where in a table the matches
are. So each query here is shaped to leave it one plan. The nearest rows are tried first, which is
enough for a common filter. Past them, unfinished runs are scanned, as far as no index rules them
out, and finished ones are read from the index that keeps each job's, queue's and status's together.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import (
    CTE,
    ColumnElement,
    FromClause,
    Select,
    Table,
    any_,
    false,
    func,
    or_,
    select,
    true,
    tuple_,
    union_all,
)
from sqlalchemy.dialects.postgresql import array

from taskflow.domain.routes import routes_of
from taskflow.domain.runs import FINISHED, UNFINISHED, RunFilter, RunStatus
from taskflow.infrastructure.postgres.database import Database
from taskflow.infrastructure.postgres.expressions import among
from taskflow.infrastructure.postgres.tables.runs import finished_runs, idempotency_keys, runs

NEAREST = 4000
# A run is stamped as its insert begins, so IDs and times disagree by at most a statement's length.
DISORDER = timedelta(seconds=15)

# Bisects the primary key. Returns a run that was created before $1 and one that was not, if it
# meets them, and stops when few enough lie between to be read one by one.
_AROUND = f"""
WITH RECURSIVE step (low, high, earlier, later) AS (
    SELECT min(id), max(id), NULL::bigint, NULL::bigint FROM taskflow.finished_runs
    UNION ALL
    SELECT
        CASE WHEN is_earlier THEN id ELSE low END, CASE WHEN is_earlier THEN high ELSE middle END,
        CASE WHEN is_earlier THEN id ELSE earlier END, CASE WHEN is_earlier THEN later ELSE id END
    FROM step, LATERAL (SELECT low + (high - low) / 2 AS middle) AS halved, LATERAL (
        SELECT id, created_at < $1 AS is_earlier FROM taskflow.finished_runs
        WHERE id >= middle ORDER BY id LIMIT 1
    ) AS probe
    WHERE high - low > {NEAREST // 4}
)
SELECT max(earlier), min(later) FROM step
"""


def conditions(table: Table, where: RunFilter) -> list[ColumnElement[bool]]:
    found = [*_kind(table, where), *_period(table, where)]
    if not _statuses(table, where):
        found.append(false())
    if where.group is not None:
        found.append(false() if table is runs else table.c.fingerprint == where.group)
    if where.ids is not None:
        found.append(among(table.c.id, where.ids))
    if where.key is not None:
        keyed = select(func.unnest(idempotency_keys.c.run_ids)).where(
            idempotency_keys.c.key == where.key
        )
        found.append(table.c.id == any_(func.array(keyed.scalar_subquery())))
    return found


def _statuses(table: Table, where: RunFilter) -> list[RunStatus]:
    held = UNFINISHED if table is runs else FINISHED
    return [status for status in held if not where.statuses or status in where.statuses]


def _kind(rows: FromClause, where: RunFilter) -> list[ColumnElement[bool]]:
    equal = {"job_id": where.job_id, "queue": where.queue}
    found = [rows.c[name] == value for name, value in equal.items() if value is not None]
    if where.job_ids is not None:
        found.append(among(rows.c.job_id, where.job_ids))
    return [*found, rows.c.status.in_(where.statuses)] if where.statuses else found


def _period(rows: FromClause, where: RunFilter) -> list[ColumnElement[bool]]:
    since = [rows.c.created_at >= where.since] if where.since else []
    return [*since, rows.c.created_at < where.until] if where.until else since


async def id_range(database: Database, where: RunFilter) -> tuple[int | None, int | None]:
    """Two IDs between which every run of the filter's period lies. None is no bound."""

    async def around(time: datetime | None, margin: timedelta) -> Sequence[int | None]:
        return tuple((await database.hot(_AROUND, time + margin))[0]) if time else (None, None)

    return (await around(where.since, -DISORDER))[0], (await around(where.until, DISORDER))[1]


@dataclass(frozen=True)
class Search:
    where: RunFilter
    after: int | None
    before: int | None
    limit: int
    newest_first: bool

    def ids(self) -> Select[Any]:
        parts = [part for table in (runs, finished_runs) for part in self._in(table)]
        found = union_all(*parts).subquery()
        return self._first(select(found.c.id), found.c.id)

    def _in(self, table: Table) -> list[Select[Any]]:
        where, key = self.where, table.c.id
        if where.ids is not None or where.key is not None or not _statuses(table, where):
            return [select(key).where(*conditions(table, where), *self._bounds(table))]
        if where.group is not None and table is finished_runs:
            matches = select(key).where(*conditions(table, where), *self._bounds(table))
            return [self._first(matches, key)]

        in_order = select(*table.c["id", "job_id", "queue", "status", "created_at"])
        in_order = in_order.where(*self._bounds(table)).order_by(self._ordered(key))
        # Or an export would scan all unfinished runs again for each of its pages.
        reach = max(NEAREST, 50 * self.limit) if table is runs else NEAREST
        nearest = in_order.limit(reach).subquery()
        matches = select(nearest.c.id).where(*_kind(nearest, where), *_period(nearest, where))
        near = self._first(matches, nearest.c.id).cte()
        is_enough = select(func.count()).select_from(near).scalar_subquery() == self.limit
        anywhere = union_all(*(self._scan() if table is runs else self._look_up())).subquery()
        return [select(near.c.id).where(is_enough), select(anywhere.c.id).where(~is_enough)]

    def _scan(self) -> list[Select[Any]]:
        # Adding zero keeps it off the primary key, which is slower to walk than the table.
        key = (runs.c.id + 0).label("id")
        matches = select(key).where(*conditions(runs, self.where), *self._bounds(runs))
        return [self._first(matches.where(_indexed(self.where)), key)]

    def _look_up(self) -> list[Select[Any]]:
        where, run = self.where, finished_runs.c
        statuses = _statuses(finished_runs, where)
        if where.job_id is None and where.queue is None and where.job_ids is None:
            if not where.statuses:
                return [self._first(self._finished(), run.id)]
            if RunStatus.SUCCEEDED not in statuses:
                return [self._along(run.status, status.value) for status in statuses]

        def of(group: FromClause) -> Select[Any]:
            alike = run.queue == group.c.queue, run.status == group.c.status
            return self._along(run.job_id, group.c.job_id).where(*alike).correlate(group)

        # Only the groups whose first runs come first can have any on the page.
        groups = _groups(where.job_id)
        head = of(groups).limit(1).lateral()
        headed = select(groups).join(head, true()).where(*_kind(groups, where))
        leading = self._first(headed, head.c.id).subquery()
        members = of(leading).lateral()
        return [select(members.c.id).select_from(leading).join(members, true())]

    def _along(self, column: ColumnElement[Any], value: Any) -> Select[Any]:
        """By the index that begins with the column. With `=`, the primary key would do too."""
        rows = self._finished().where(column == any_(array([value])))
        return self._first(rows, column, finished_runs.c.id)

    def _finished(self) -> Select[Any]:
        period = _period(finished_runs, self.where)
        return select(finished_runs.c.id).where(*period, *self._bounds(finished_runs))

    def _bounds(self, table: Table) -> list[ColumnElement[bool]]:
        after = [] if self.after is None else [table.c.id > self.after]
        return after if self.before is None else [*after, table.c.id < self.before]

    def _first(self, rows: Select[Any], *order: ColumnElement[Any]) -> Select[Any]:
        return rows.order_by(*map(self._ordered, order)).limit(self.limit)

    def _ordered(self, column: ColumnElement[Any]) -> ColumnElement[Any]:
        return column.desc() if self.newest_first else column


def _indexed(where: RunFilter) -> ColumnElement[bool]:
    """True of every unfinished match, in the terms of the three indexes that share them out."""
    run = runs.c
    ready = run.due_at.is_(None) & run.gate.is_(None)
    if where.queue is not None:
        first, last = routes_of(where.queue)
        ready &= (run.route >= first) & (run.route < last)
    homes = {
        (RunStatus.QUEUED, RunStatus.RUNNING): ready,
        (RunStatus.DELAYED, RunStatus.RETRYING): run.due_at.is_not(None),
        (RunStatus.WAITING,): run.gate.is_not(None),
    }
    wanted = set(_statuses(runs, where))
    return or_(*(home for statuses, home in homes.items() if wanted.intersection(statuses)))


def _groups(job_id: int | None) -> CTE:
    """Each job, queue and status that has a finished run, by one step through the index each."""
    key = finished_runs.c["job_id", "queue", "status"]
    first = select(*key).order_by(*key).limit(1)
    start = first if job_id is None else first.where(finished_runs.c.job_id >= job_id)
    groups = select(start.subquery()).cte(recursive=True)
    following = first.where(tuple_(*key) > tuple_(*groups.c)).correlate(groups).lateral()
    step = select(following).select_from(groups).join(following, true())
    return groups.union_all(step if job_id is None else step.where(following.c.job_id == job_id))
