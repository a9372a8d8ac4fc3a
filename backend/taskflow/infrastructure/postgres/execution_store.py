"""Claim and settle: the two statements that every run passes through.

None of these statements joins the live table, which leaves the planner nothing to get wrong.
Per-run values arrive in arrays sorted by ID, and `width_bucket` finds a row's place in them by
binary search. Rows are visited, and so locked, in the order of the primary key.
"""

import asyncio
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
from sqlalchemy import func, literal_column, select

from taskflow.application.ports.execution import Claimed, Holding, Ticket
from taskflow.domain.attempts import Outcome
from taskflow.domain.logs import NewLine
from taskflow.domain.progress import Progress
from taskflow.domain.runs import FINISHED, RunStatus
from taskflow.domain.settlement import Claim, Settlement
from taskflow.infrastructure.postgres.database import Database, columns
from taskflow.infrastructure.postgres.expressions import among
from taskflow.infrastructure.postgres.fragments import (
    HELD_BACK,
    IN_TIME,
    KEPT_STAGE,
    SLOT,
    archive,
    count,
    onwards,
)
from taskflow.infrastructure.postgres.tables.runs import runs

_CLAIM_COLUMNS = ("id", *Claim.__struct_fields__[1:-2], SLOT)
WAITED = "greatest(date_part('epoch', now() - ready_at), 0)"

# The share lock makes whoever retires or fences this executor wait for the claim.
CLAIM = f"""
UPDATE taskflow.runs
SET status = 'running', attempt = attempt + 1, started_at = now(), executor_id = $1, worker_id = $2
WHERE id = ANY($5::bigint[]) AND status = 'queued' AND route = $4 AND NOT {HELD_BACK}
    AND {IN_TIME} AND EXISTS (
        SELECT FROM taskflow.executors WHERE id = $1 AND epoch = $3 AND NOT retired FOR SHARE
    )
RETURNING {", ".join(_CLAIM_COLUMNS)}, {WAITED}, (SELECT revision FROM taskflow.installation)
"""

SIFT = f"""
WITH parked AS (
    UPDATE taskflow.runs SET {onwards()}
    WHERE id = ANY($2::bigint[]) AND status = 'queued' AND {HELD_BACK}
)
SELECT id FROM taskflow.runs
WHERE id = ANY($2) AND status = 'queued' AND route = $1 AND NOT {HELD_BACK} AND {IN_TIME}
ORDER BY id
"""

_PLACE = "width_bucket(id, $1::bigint[])"
_STILL_OURS = f"id = ANY($1) AND status = 'running' AND attempt = ($2::int[])[{_PLACE}]"
_ATTEMPT_END = f"""
    coalesce(started_at + ($3::float8[])[{_PLACE}] * interval '1 s', now()) AS finished_at,
    ($4::text[])[{_PLACE}] AS report"""
_RECORD_ATTEMPTS = """
    recorded AS (
        INSERT INTO taskflow.attempts (
            run_id, number, worker_id, started_at, finished_at, outcome, report
        )
        SELECT id, attempt, worker_id, started_at, finished_at, $5, report::jsonb FROM ended
    )"""

# A run that was asked to cancel ends as cancelled, unless it succeeded first. For one that was
# to be retried or snoozed, that is the only way through here.
FINISH = f"""
WITH ended AS (
    DELETE FROM taskflow.runs
    WHERE {_STILL_OURS} AND ($6 NOT IN ('retrying', 'delayed') OR cancel_requested)
    RETURNING *, {_ATTEMPT_END}, ($7::text[])[{_PLACE}] AS result, NULL AS reason,
        CASE WHEN cancel_requested AND $6 <> 'succeeded' THEN 'cancelled' ELSE $6 END
            AS final_status
), {_RECORD_ATTEMPTS}, {archive("ended")}
SELECT array_agg(id), array_agg(id) FILTER (WHERE final_status <> $6) FROM ended
"""

REQUEUE = f"""
WITH ended AS (
    UPDATE taskflow.runs SET
        status = CASE WHEN $5::text = 'snoozed' THEN 'delayed' ELSE 'retrying' END,
        progress = NULL,
        executor_id = NULL,
        passed = {KEPT_STAGE},
        due_at = now() + ($6::bigint[])[{_PLACE}] * interval '1 ms',
        failures = failures + ($7::bool[])[{_PLACE}]::int,
        isolated = isolated OR ($8::bool[])[{_PLACE}]
    WHERE {_STILL_OURS} AND NOT cancel_requested
    RETURNING id, job_id, queue, attempt, worker_id, started_at, {_ATTEMPT_END}
), {_RECORD_ATTEMPTS}, {count("ended WHERE $5 <> 'snoozed'", "'retried'")}
SELECT id FROM ended
"""

_SAVE_PROGRESS = f"""
UPDATE taskflow.runs SET progress = ($3::text[])[{_PLACE}]
WHERE id = ANY(ARRAY(SELECT id FROM taskflow.runs WHERE {_STILL_OURS} FOR UPDATE SKIP LOCKED))
RETURNING id
"""

_APPEND_LOGS = """
INSERT INTO taskflow.run_logs (run_id, attempt, line, at, stream, level, message)
SELECT run_id, attempt, line, to_timestamp(at), stream, level, message
FROM unnest($1::bigint[], $2::int[], $3::int[], $4::float8[], $5::text[], $6::text[], $7::text[])
    AS new (run_id, attempt, line, at, stream, level, message)
ON CONFLICT DO NOTHING
"""


class PostgresExecutionStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def warm_up(self) -> None:
        async def rehearse() -> None:
            async with self._database.transaction(hot=True):
                await self.claim(Ticket(0, 0, 0), "", [])
                await self._finish(Outcome.SUCCEEDED, RunStatus.SUCCEEDED, {})

        # A claim and a settle overlap, so either may meet either of two connections.
        await asyncio.gather(rehearse(), rehearse())

    async def claim(self, ticket: Ticket, route: str, ids: Sequence[int]) -> Claimed:
        rows = await self._database.hot(CLAIM, *ticket, route, ids)
        return Claimed([Claim(*row[:-1]) for row in rows], rows[0][-1] if rows else 0)

    async def sift(self, route: str, ids: Sequence[int]) -> list[int]:
        return [row[0] for row in await self._database.hot(SIFT, route, ids)]

    async def holdings(self, executor_id: int, ids: Sequence[int] | None = None) -> list[Holding]:
        elapsed = func.extract("epoch", func.now() - runs.c.started_at)
        claim: list[Any] = [literal_column(name) for name in _CLAIM_COLUMNS]
        held = select(*claim, runs.c.cancel_requested, elapsed).where(
            runs.c.executor_id == executor_id, runs.c.status == RunStatus.RUNNING
        )
        rows = await self._database.execute(
            held if ids is None else held.where(among(runs.c.id, ids))
        )
        return [Holding(Claim(*row[:-2]), row[-2], float(row[-1]) * 1000) for row in rows]

    async def settle(self, settlements: Sequence[Settlement]) -> list[Settlement]:
        # Of two attempts at one run, only the later can still be running.
        latest: dict[int, Settlement] = {}
        for settlement in settlements:
            claim = settlement.claim
            if claim.run_id not in latest or latest[claim.run_id].claim.attempt < claim.attempt:
                latest[claim.run_id] = settlement
        groups: defaultdict[tuple[Outcome, RunStatus], dict[int, Settlement]] = defaultdict(dict)
        for run_id in sorted(latest):
            settlement = latest[run_id]
            groups[settlement.ending.outcome, settlement.status][run_id] = settlement

        applied = []
        for (outcome, status), group in groups.items():
            if status not in FINISHED:
                applied += [group.pop(run_id) for run_id in await self._requeue(outcome, group)]
            if group:
                applied += await self._finish(outcome, status, group)
        return applied

    async def save_progress(self, reports: Mapping[tuple[int, int], Progress]) -> list[int]:
        rows = [(*key, msgspec.json.encode(reports[key]).decode()) for key in sorted(reports)]
        return [row[0] for row in await self._database.hot(_SAVE_PROGRESS, *columns(rows))]

    async def append_logs(self, lines: Sequence[NewLine]) -> None:
        await self._database.hot(_APPEND_LOGS, *columns(lines))

    async def _requeue(self, outcome: Outcome, group: dict[int, Settlement]) -> list[int]:
        retries = columns([(s.delay_ms, s.spends_attempt, s.isolate) for s in group.values()])
        rows = await self._database.hot(REQUEUE, *_attempt_arrays(group), outcome, *retries)
        return [row[0] for row in rows]

    async def _finish(
        self, outcome: Outcome, status: RunStatus, group: dict[int, Settlement]
    ) -> list[Settlement]:
        results = _sparse([settlement.ending.result for settlement in group.values()])
        rows = await self._database.hot(FINISH, *_attempt_arrays(group), outcome, status, results)
        finished, cancelled = rows[0]
        for run_id in cancelled or ():
            group[run_id] = msgspec.structs.replace(group[run_id], status=RunStatus.CANCELLED)
        return [group[run_id] for run_id in finished or ()]


def _attempt_arrays(group: dict[int, Settlement]) -> list[Sequence[object]]:
    settlements = group.values()
    reports = [
        msgspec.json.encode(s.ending.report).decode() if s.ending.report else None
        for s in settlements
    ]
    numbers = [s.claim.attempt for s in settlements]
    return [list(group), numbers, [s.duration for s in settlements], _sparse(reports)]


def _sparse(values: list[str | None]) -> list[str | None]:
    """An array that is too short reads as NULL, and costs nothing to send."""
    return values if any(values) else []
