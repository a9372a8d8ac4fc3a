"""Replays. A row's lock decides who moves it on, so any number of processes may try."""

from collections.abc import Mapping
from datetime import timedelta

import msgspec
from sqlalchemy import delete, func, select, update
from sqlalchemy.dialects.postgresql import insert

from taskflow.domain.attempts import Report
from taskflow.domain.dead_letters import DeadLetterGroup
from taskflow.domain.replays import Progress, Replay, ReplayRequest, ReplayStatus, Sighting
from taskflow.domain.runs import RunStatus
from taskflow.infrastructure.postgres.database import AnyRow, Database
from taskflow.infrastructure.postgres.tables.definitions import jobs
from taskflow.infrastructure.postgres.tables.replays import IS_ACTIVE, replays
from taskflow.infrastructure.postgres.tables.runs import finished_runs

_KEPT_FOR = timedelta(days=30)
_CHANGING = ("status", "reason", "succeeded", "failed", "skipped", "finished_at")

_REPLAYS = select(
    replays,
    select(jobs.c.name).where(jobs.c.id == replays.c.job_id).scalar_subquery().label("job"),
    func.now().label("now"),
)

# One statement, so that a run on its way between the tables is seen, and with its attempts.
_SIGHTINGS = """
SELECT sent.id, run.status, run.attempt, ARRAY(
    SELECT report::text FROM taskflow.attempts
    WHERE run_id = sent.id AND number > sent.attempt AND outcome <> 'succeeded'
        AND report IS NOT NULL
    ORDER BY number DESC LIMIT 20
)
FROM unnest($1::bigint[], $2::int[]) AS sent (id, attempt), LATERAL (
    SELECT status, attempt FROM taskflow.runs WHERE id = sent.id
    UNION ALL SELECT status, attempt FROM taskflow.finished_runs WHERE id = sent.id
) AS run
"""
_decode_report = msgspec.json.Decoder(Report).decode


def _replay(row: AnyRow) -> Replay:
    stored = {
        field.encode_name: getattr(row, field.name, None)
        for field in msgspec.structs.fields(Replay)
    }
    derived = {
        "id": str(row.id),
        "jobId": str(row.job_id),
        "group": row.fingerprint,
        "inFlight": len(row.sent),
    }
    return msgspec.convert(stored | derived, Replay)


class PostgresReplayStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def add(self, group: DeadLetterGroup, request: ReplayRequest, by: str) -> int | None:
        row = insert(replays).values(
            **msgspec.structs.asdict(request),
            fingerprint=group.id,
            job_id=int(group.job_id),
            pattern=group.pattern,
            total=group.count,
            status=ReplayStatus.CANARY if request.canary else ReplayStatus.RUNNING,
            created_by=by,
            due_at=func.now(),
        )
        row = row.on_conflict_do_nothing(index_elements=["fingerprint"], index_where=IS_ACTIVE)
        replay_id: int | None = await self._database.scalar(row.returning(replays.c.id))
        return replay_id

    async def find(self, replay_id: int) -> Replay | None:
        row = (await self._database.execute(_REPLAYS.where(replays.c.id == replay_id))).first()
        return _replay(row) if row else None

    async def page(self, group: str | None, before: int | None, limit: int) -> list[Replay]:
        chosen = _REPLAYS.order_by(replays.c.id.desc()).limit(limit)
        if group is not None:
            chosen = chosen.where(replays.c.fingerprint == group)
        if before is not None:
            chosen = chosen.where(replays.c.id < before)
        return [_replay(row) for row in await self._database.execute(chosen)]

    async def seconds_until_due(self) -> float | None:
        left = await self._database.scalar(select(func.min(replays.c.due_at) - func.now()))
        return None if left is None else float(left.total_seconds())

    async def lock(self, replay_id: int | None = None) -> Progress | None:
        chosen = replays.c.due_at <= func.now() if replay_id is None else replays.c.id == replay_id
        first = _REPLAYS.where(chosen).order_by(replays.c.due_at).limit(1)
        locked = first.with_for_update(of=replays, skip_locked=replay_id is None)
        if (row := (await self._database.execute(locked)).first()) is None:
            return None
        sent = {int(run_id): attempt for run_id, attempt in row.sent.items()}
        return Progress(
            _replay(row), row.now, row.sends_at, row.last_run_id, row.failures_in_a_row, sent
        )

    async def sightings(self, sent: Mapping[int, int]) -> dict[int, Sighting]:
        rows = await self._database.hot(_SIGHTINGS, list(sent), list(sent.values()))
        return {
            run_id: Sighting(RunStatus(status), attempt, [*map(_decode_report, reports)])
            for run_id, status, attempt, reports in rows
        }

    async def next_letters(self, progress: Progress, limit: int) -> dict[int, int]:
        letters = finished_runs.c
        unsent = select(letters.id, letters.attempt).where(
            letters.fingerprint == progress.replay.group,
            letters.id > progress.last_run_id,
            letters.finished_at <= progress.replay.created_at,
        )
        rows = await self._database.execute(unsent.order_by(letters.id).limit(limit))
        return {row.id: row.attempt for row in rows}

    async def save(self, progress: Progress, rest: float | None) -> None:
        replay = progress.replay
        change = update(replays).values(
            **{name: getattr(replay, name) for name in _CHANGING},
            sends_at=progress.sends_at,
            last_run_id=progress.last_run_id,
            failures_in_a_row=progress.failures_in_a_row,
            sent=progress.sent,
            due_at=None if rest is None else progress.now + timedelta(seconds=rest),
        )
        await self._database.execute(change.where(replays.c.id == int(replay.id)))

    async def prune(self) -> None:
        old = replays.c.finished_at < func.now() - _KEPT_FOR
        await self._database.execute(delete(replays).where(old))
