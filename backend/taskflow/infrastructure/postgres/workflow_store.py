"""Workflows, their steps, and the runs that wait for other steps."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any, TypeVar

import msgspec

from taskflow.application.ports.gates import Moved
from taskflow.application.ports.workflows import Held, NewStep
from taskflow.domain.runs import RunStatus
from taskflow.domain.workflows import (
    SKIPPED,
    STEP_MARK,
    Counts,
    Fate,
    StepKey,
    StepState,
)
from taskflow.infrastructure.postgres.database import Database
from taskflow.infrastructure.postgres.fragments import MOVED, STEPS_GATE, moved_runs, onwards
from taskflow.infrastructure.postgres.tables.workflows import FATES

K = TypeVar("K", int, str)

_STATE = f"workflow_id, name, parents, children, needs, is_held, total, {', '.join(FATES)}"
_KEYED = "key = ANY($1::text[])"

_CREATE = """
INSERT INTO taskflow.workflows (name, total, idempotency_key, fingerprint, status, finished_at,
    created_at)
SELECT $1::text, total, $3::text, $4::bytea,
    CASE WHEN total = 0 THEN 'succeeded' ELSE 'running' END,
    CASE WHEN total = 0 THEN statement_timestamp() END, statement_timestamp()
FROM (SELECT $2::int) AS new (total)
ON CONFLICT DO NOTHING
RETURNING id
"""

_BY_KEY = "SELECT id, fingerprint FROM taskflow.workflows WHERE idempotency_key = $1::text"

_ADD_STEPS = """
INSERT INTO taskflow.workflow_steps (
    key, workflow_id, place, total, run_id, name, job_id, parents, children, needs, is_held,
    delay_ms, expires_in_ms, run_ids
)
SELECT
    $1::bigint || ' ' || name, $1::bigint, place, cardinality(run_ids),
    CASE WHEN NOT is_batch THEN run_ids[1] END, name, job_id, parents, children, needs, is_held,
    delay_ms, expires_in_ms, run_ids
FROM json_to_recordset($2::text::json) AS new (
    place int, name text, job_id bigint, parents text[], children text[], needs text,
    is_batch bool, is_held bool, delay_ms bigint, expires_in_ms bigint, run_ids bigint[]
)
RETURNING place
"""

_LOCK = "SELECT FROM taskflow.workflows WHERE id = ANY($1::bigint[]) ORDER BY id FOR UPDATE"

_OVERRIDES = f"""
SELECT DISTINCT overrides FROM taskflow.runs
WHERE id = ANY($1::bigint[]) AND strpos(overrides, '{STEP_MARK}') > 0
"""

_SHARED = f"""
WITH members AS MATERIALIZED (
    SELECT id, (overrides::json ->> 'workflow')::bigint AS flow FROM (
        SELECT id, overrides FROM taskflow.runs WHERE id = ANY($1::bigint[])
        UNION ALL
        SELECT id, overrides FROM taskflow.finished_runs WHERE id = ANY($1::bigint[])
    ) AS run
    WHERE strpos(overrides, '{STEP_MARK}') > 0
)
SELECT id FROM members WHERE flow = ANY(ARRAY(
    SELECT DISTINCT workflow_id FROM taskflow.workflow_steps
    WHERE workflow_id = ANY(ARRAY(SELECT flow FROM members)) AND job_id <> ALL($2::bigint[])
))
"""


def _sums(key: str, kind: str, first: int) -> str:
    """Each count plus this row's change. Keys are in parameter `first`, changes in those after."""
    return ", ".join(
        f"{fate} + (${first + n}::int[])[width_bucket({key}, ${first}::{kind}[])] AS {fate}"
        for n, fate in enumerate(FATES, start=1)
    )


_COUNT = f"""
WITH totals AS (
    UPDATE taskflow.workflows SET ({", ".join(FATES)}, finished_at, status) = (
        SELECT new.*, CASE WHEN is_over THEN clock_timestamp() END, CASE
            WHEN NOT is_over THEN 'running' WHEN succeeded = total THEN 'succeeded'
            WHEN failed > 0 THEN 'failed' ELSE 'cancelled' END
        FROM (SELECT {_sums("id", "bigint", 6)}) AS new,
            LATERAL (SELECT {" + ".join(FATES)} = total AS is_over) AS progress
    )
    WHERE id = ANY($6::bigint[])
)
UPDATE taskflow.workflow_steps SET ({", ".join(FATES)}) = (SELECT {_sums("key", "text", 1)})
WHERE {_KEYED}
RETURNING {_STATE}
"""

_STATES = f"SELECT {_STATE} FROM taskflow.workflow_steps WHERE workflow_id = $1 ORDER BY place"

_WITH_PARENTS = f"""
SELECT {_STATE} FROM taskflow.workflow_steps WHERE key = ANY($1::text[] || ARRAY(
    SELECT workflow_id || ' ' || unnest(parents) FROM taskflow.workflow_steps WHERE {_KEYED}
))
"""

_HOLD = "UPDATE taskflow.workflow_steps SET is_held = true WHERE key = $1"

# Not `=`, which could lead the planner through every waiting run in the gates' index.
_TAKE_HELD = f"""
UPDATE taskflow.workflow_steps SET is_held = false WHERE {_KEYED}
RETURNING workflow_id, name, ARRAY(
    SELECT id FROM taskflow.runs
    WHERE id = ANY(run_ids) AND gate IS NOT DISTINCT FROM '{STEPS_GATE}'
), delay_ms, expires_in_ms
"""


def _release(due: str, assignments: str) -> str:
    return f"""
    WITH moved AS (
        UPDATE taskflow.runs SET {assignments}, ready_at = clock_timestamp(),
            expires_at = coalesce(expires_at, {due} + $2::bigint * interval '1 ms')
        WHERE id = ANY($1::bigint[])
        RETURNING id, gate, route, priority, job_id, attempt
    ) {MOVED}
    """


_DUE = "clock_timestamp() + $3::bigint * interval '1 ms'"
_RELEASE = _release("clock_timestamp()", onwards())
_DELAY = _release(_DUE, f"gate = NULL, status = 'delayed', due_at = {_DUE}")

_FATES = f"""
SELECT id, CASE
    WHEN status = 'dead_lettered' THEN 'failed' WHEN starts_with(reason, '{SKIPPED}') THEN 'skipped'
    ELSE status END
FROM taskflow.finished_runs WHERE id = ANY($1::bigint[])
"""

_RUN_IDS = f"ARRAY(SELECT unnest(run_ids) FROM taskflow.workflow_steps WHERE {_KEYED})"
_UNFINISHED = f"SELECT id FROM taskflow.runs WHERE id = ANY({_RUN_IDS}) ORDER BY id LIMIT $2"

# A run that is in neither table is a dead letter that was purged.
_SLICE = """
SELECT place, id FROM (
    SELECT *, sum(size) OVER (ORDER BY place) - size AS used FROM (
        SELECT $2::int + number - 1 AS place, member.id, coalesce(ended.size, 0) AS size
        FROM unnest((
            SELECT run_ids[$2 + 1 : CASE WHEN $5 THEN total ELSE $2 + $3::int END]
            FROM taskflow.workflow_steps WHERE key = $1
        )) WITH ORDINALITY AS member (id, number) LEFT JOIN LATERAL (
            SELECT status, octet_length(result) AS size FROM taskflow.finished_runs
            WHERE id = member.id LIMIT 1
        ) AS ended ON true
        WHERE NOT $5 OR coalesce(
            ended.status <> 'succeeded',
            (SELECT false FROM taskflow.runs WHERE id = member.id),
            true
        )
        ORDER BY number LIMIT $3
    ) AS chosen
) AS weighed WHERE used < $4 ORDER BY place
"""


class PostgresWorkflowStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def create(self, name: str, runs: int, key: str | None, fingerprint: bytes) -> int | None:
        rows = await self._database.hot(_CREATE, name, runs, key, fingerprint)
        return rows[0][0] if rows else None

    async def by_key(self, key: str) -> tuple[int, bytes]:
        [(workflow_id, fingerprint)] = await self._database.hot(_BY_KEY, key)
        return workflow_id, bytes(fingerprint)

    async def add_steps(self, workflow_id: int, steps: Sequence[NewStep]) -> None:
        rows = [{"place": place, **step._asdict()} for place, step in enumerate(steps)]
        await self._database.hot(_ADD_STEPS, workflow_id, msgspec.json.encode(rows).decode())

    async def lock(self, workflow_ids: Collection[int]) -> None:
        await self._database.hot(_LOCK, list(workflow_ids))

    async def overrides_of(self, run_ids: Sequence[int]) -> list[str]:
        return [row[0] for row in await self._database.hot(_OVERRIDES, run_ids)]

    async def shared(self, run_ids: Sequence[int], job_ids: Sequence[int]) -> set[int]:
        return {row[0] for row in await self._database.hot(_SHARED, run_ids, job_ids)}

    async def count(self, fates: Mapping[StepKey, Counter[Fate]]) -> list[StepState]:
        totals: defaultdict[int, Counter[Fate]] = defaultdict(Counter)
        for key, change in fates.items():
            totals[key.workflow_id].update(change)
        by_step = {_text(key): change for key, change in fates.items()}
        return list(
            map(_state, await self._database.hot(_COUNT, *_arrays(by_step), *_arrays(totals)))
        )

    async def states(self, workflow_id: int) -> list[StepState]:
        return list(map(_state, await self._database.hot(_STATES, workflow_id)))

    async def with_parents(self, keys: Collection[StepKey]) -> dict[StepKey, StepState]:
        states = map(_state, await self._database.hot(_WITH_PARENTS, _texts(keys)))
        return {state.key: state for state in states}

    async def hold(self, key: StepKey) -> None:
        await self._database.hot(_HOLD, _text(key))

    async def take_held(self, keys: Collection[StepKey]) -> dict[StepKey, Held]:
        rows = await self._database.hot(_TAKE_HELD, _texts(keys))
        return {StepKey(*row[:2]): Held(*row[2:]) for row in rows}

    async def release(self, held: Held) -> Moved:
        ids, delay_ms, expires_in_ms = held
        if not delay_ms:
            return moved_runs(await self._database.hot(_RELEASE, ids, expires_in_ms))
        moved = moved_runs(await self._database.hot(_DELAY, ids, expires_in_ms, delay_ms))
        return Moved({}, set(), [c._replace(status=RunStatus.DELAYED) for c in moved.changes])

    async def fates(self, run_ids: Sequence[int]) -> dict[int, Fate]:
        return {row[0]: row[1] for row in await self._database.hot(_FATES, run_ids)}

    async def run_ids(self, keys: Collection[StepKey]) -> list[int]:
        return sorted((await self._database.hot(f"SELECT {_RUN_IDS}", _texts(keys)))[0][0])

    async def unfinished(self, keys: Collection[StepKey], limit: int) -> list[int]:
        return [row[0] for row in await self._database.hot(_UNFINISHED, _texts(keys), limit)]

    async def slice(
        self, key: StepKey, start: int, limit: int, room: int, only_failed: bool
    ) -> dict[int, int]:
        rows = await self._database.hot(_SLICE, _text(key), start, limit, room, only_failed)
        return {row[0]: row[1] for row in rows}


def _text(key: StepKey) -> str:
    return f"{key.workflow_id} {key.name}"


def _texts(keys: Collection[StepKey]) -> list[str]:
    return list(map(_text, keys))


def _arrays(changes: Mapping[K, Counter[Fate]]) -> list[Sequence[object]]:
    keys: list[K] = sorted(changes)
    return [keys, *([changes[key][fate] for key in keys] for fate in FATES)]


def _state(row: Any) -> StepState:
    workflow_id, name, parents, children, needs, is_held, *counts = row
    return StepState(
        StepKey(workflow_id, name),
        [StepKey(workflow_id, parent) for parent in parents],
        [StepKey(workflow_id, child) for child in children],
        needs,
        is_held,
        Counts(*counts),
    )
