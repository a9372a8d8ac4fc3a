"""Schedules and their cursors."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

import msgspec
from sqlalchemy import Select, case, delete, select

from taskflow.application.ports.schedules import ScheduleState
from taskflow.domain.jobs import LastRun
from taskflow.domain.runs import RunStatus
from taskflow.domain.schedules import Schedule, ScheduleDefinition, ScheduleStatus
from taskflow.domain.ticks import Timeline
from taskflow.infrastructure.postgres.database import Database, columns
from taskflow.infrastructure.postgres.expressions import among, as_text
from taskflow.infrastructure.postgres.tables.definitions import jobs
from taskflow.infrastructure.postgres.tables.schedules import schedules

_decode = msgspec.json.Decoder(ScheduleDefinition).decode

_PROGRESS = ", ".join(ScheduleState._fields[2:])
_STATES = f"SELECT job_id, definition, set_at, {_PROGRESS} FROM taskflow.schedules"

LOCK_DUE = f"""
{_STATES} WHERE next_tick_at <= now() ORDER BY next_tick_at LIMIT $1 FOR UPDATE SKIP LOCKED
"""

NEXT_TICK = """
SELECT extract(epoch FROM min(next_tick_at) - clock_timestamp())::float8 FROM taskflow.schedules
"""

ADVANCE = f"""
UPDATE taskflow.schedules SET {", ".join(f"{n} = new.{n}" for n in ScheduleState._fields[2:])}
FROM unnest(
    $1::bigint[], $2::boolean[], $3::timestamptz[], $4::timestamptz[], $5::bigint[], $6::bigint[]
) AS new (job_id, {_PROGRESS})
WHERE schedules.job_id = new.job_id
"""

_LOCK = f"{_STATES} WHERE job_id = ANY($1::bigint[]) ORDER BY job_id FOR UPDATE"

_WRITTEN = ("set_at", "definition", "description", "one_at_a_time", *ScheduleState._fields[2:])
_PUT = f"""
INSERT INTO taskflow.schedules (job_id, {", ".join(_WRITTEN)})
SELECT * FROM unnest(
    $1::bigint[], $2::timestamptz[], $3::text[], $4::text[], $5::boolean[],
    $6::boolean[], $7::timestamptz[], $8::timestamptz[], $9::bigint[], $10::bigint[]
)
ON CONFLICT (job_id) DO UPDATE SET {", ".join(f"{n} = excluded.{n}" for n in _WRITTEN)}
"""

# The live table has no index by job, so only a scheduled run is seen before it has finished. The
# finished ones are indexed by job, queue and status: this steps back through the last of each kind.
_LAST_OF_KIND = """
    SELECT job_id, queue, id, status, created_at, started_at, finished_at
    FROM taskflow.finished_runs WHERE {} ORDER BY job_id DESC, queue DESC, status DESC, id DESC
    LIMIT 1"""
_EARLIER_KIND = "(job_id, queue, status) < (kinds.job_id, kinds.queue, kinds.status)"
LAST_RUNS = f"""
SELECT job.id, run.* FROM unnest($1::bigint[]) AS job (id), LATERAL (
    (
        WITH RECURSIVE kinds AS (
            ({_LAST_OF_KIND.format("job_id BETWEEN job.id AND job.id")})
            UNION ALL
            SELECT next.* FROM kinds, LATERAL ({_LAST_OF_KIND.format(_EARLIER_KIND)}) AS next
            WHERE next.job_id = job.id
        )
        SELECT id, status, created_at, started_at, finished_at FROM kinds
    ) UNION ALL (
        SELECT id, status, created_at, started_at, NULL FROM taskflow.runs
        WHERE id = (SELECT last_run_id FROM taskflow.schedules WHERE job_id = job.id)
    )
    ORDER BY id DESC LIMIT 1
) AS run
"""

_STATUS = case(
    (schedules.c.paused, "paused"),
    (schedules.c.next_tick_at.is_(None) & ~jobs.c.paused, "finished"),
    else_="active",
)
_SHOWN = select(
    as_text(schedules.c.job_id),
    jobs.c.name.label("job"),
    jobs.c.paused.label("job_paused"),
    _STATUS.label("status"),
    *schedules.c["description", "next_tick_at", "run_count", "definition"],
).join_from(schedules, jobs, jobs.c.id == schedules.c.job_id)


def _state(row: Any) -> ScheduleState:
    return ScheduleState(row[0], Timeline(_decode(row[1]), row[2]), *row[3:])


def _row(state: ScheduleState) -> tuple[Any, ...]:
    job_id, (definition, set_at), *progress = state
    text = msgspec.json.encode(definition).decode()
    return job_id, set_at, text, definition.in_words(), definition.one_at_a_time, *progress


class PostgresScheduleStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def now(self) -> datetime:
        rows = await self._database.hot("SELECT clock_timestamp()")
        now: datetime = rows[0][0]
        return now

    async def of_jobs(self, job_ids: Collection[int]) -> list[Schedule]:
        return await self._show(_SHOWN.where(among(schedules.c.job_id, job_ids)))

    async def page(self, status: ScheduleStatus | None, after: str, limit: int) -> list[Schedule]:
        rows = _SHOWN.where(jobs.c.name > after, jobs.c.removed_at.is_(None))
        if status:
            rows = rows.where(_STATUS.in_([status]))
        return await self._show(rows.order_by(jobs.c.name).limit(limit))

    async def last_runs(self, job_ids: Collection[int]) -> dict[int, LastRun]:
        return {
            job_id: LastRun(str(run_id), RunStatus(status), *times)
            for job_id, run_id, status, *times in await self._database.hot(LAST_RUNS, job_ids)
        }

    async def lock(self, job_ids: Collection[int]) -> dict[int, ScheduleState]:
        return {row[0]: _state(row) for row in await self._database.hot(_LOCK, job_ids)}

    async def put(self, states: Sequence[ScheduleState]) -> None:
        if states:
            await self._database.hot(_PUT, *columns([*map(_row, states)]))

    async def remove(self, job_ids: Collection[int]) -> None:
        await self._database.execute(delete(schedules).where(among(schedules.c.job_id, job_ids)))

    async def seconds_until_due(self) -> float | None:
        seconds: float | None = (await self._database.hot(NEXT_TICK))[0][0]
        return seconds

    async def lock_due(self, limit: int) -> list[ScheduleState]:
        return [_state(row) for row in await self._database.hot(LOCK_DUE, limit)]

    async def unfinished(self, run_ids: Sequence[int]) -> set[int]:
        live = "SELECT id FROM taskflow.runs WHERE id = ANY($1::bigint[])"
        return {row[0] for row in await self._database.hot(live, run_ids)}

    async def advance(self, states: Sequence[ScheduleState]) -> None:
        job_ids, _, *progress = columns(states)
        await self._database.hot(ADVANCE, job_ids, *progress)

    async def _show(self, statement: Select[Any]) -> list[Schedule]:
        shown = []
        for row in await self._database.execute(statement):
            state = row._asdict()
            definition = msgspec.structs.asdict(_decode(state.pop("definition")))
            shown.append(Schedule(**definition, **state))
        return shown
