"""Admission. A slot is a column of the run that holds it, so it goes when the run does."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from datetime import timedelta
from typing import Any

from sqlalchemy import ColumnElement, delete, insert, literal, select, update

from taskflow.application.ports.gates import Admitted
from taskflow.domain.limits import Gate, Stage
from taskflow.infrastructure.postgres.database import Database
from taskflow.infrastructure.postgres.expressions import among
from taskflow.infrastructure.postgres.fragments import (
    MOVED,
    STEPS_GATE,
    moved_runs,
    next_gate,
    onwards,
)
from taskflow.infrastructure.postgres.tables.limits import gates, rate_tokens

_STEP = 5000

# The count has to come in a later statement than the lock, or it would miss what it waited for.
_LOCK = f"SELECT pg_advisory_xact_lock({int.from_bytes(b'tf-admit')})"
# No flush is needed: a claim's own commit flushes the admission that came before it. A process
# that freezes with the lock is cut off soon, since every limit waits for it.
_BEGIN_PASS = f"""
SET LOCAL synchronous_commit = off; SET LOCAL idle_in_transaction_session_timeout = '3s'; {_LOCK}
"""

HOLDERS = {
    Stage.KEY: "passed >= 1 AND key_gate = asked.name",
    Stage.JOB: "passed >= 2 AND job_id = g.job_id",
    Stage.QUEUE: "passed >= 3 AND queue = g.queue",
}


def _admit(stage: Stage) -> str:
    """A token counts until a window after its attempt started, so idle time makes no burst.

    `now()` would be too early: the attempt may have started while this waited for the lock.
    A run that someone has locked keeps its room until the next pass, so that none overtakes it.
    """
    return f"""
    WITH rooms AS MATERIALIZED (
        SELECT asked.name, g.name AS rule, g.rate_per_ms, CASE WHEN g.paused THEN 0 ELSE least(
            {_STEP},
            CASE WHEN g.most IS NOT NULL THEN
                g.most - (SELECT count(*) FROM taskflow.runs WHERE {HOLDERS[stage]}) END,
            CASE WHEN g.rate_count IS NOT NULL THEN
                g.rate_count - (SELECT count(*) FROM taskflow.rate_tokens WHERE gate = asked.name)
            END
        ) END AS room
        FROM unnest($1::text[]) AS asked (name) LEFT JOIN LATERAL (
            SELECT * FROM taskflow.gates
            WHERE name = split_part(asked.name, ' ', 1) || ' ' || split_part(asked.name, ' ', 2)
            LIMIT 1
        ) AS g ON true
    ), next_in_line AS MATERIALIZED (
        SELECT rooms.*, first.id FROM rooms, LATERAL (
            SELECT id FROM taskflow.runs WHERE gate = rooms.name
            ORDER BY -priority, coalesce(turn, id) LIMIT greatest(room, 0)
        ) AS first LIMIT {_STEP}
    ), chosen AS MATERIALIZED (
        SELECT line.*, locked.attempt FROM next_in_line AS line, LATERAL (
            SELECT attempt FROM taskflow.runs
            WHERE id = line.id AND gate IS NOT DISTINCT FROM line.name FOR UPDATE SKIP LOCKED
        ) AS locked
    ), moved AS (
        UPDATE taskflow.runs SET {"key_gate = gate," if stage is Stage.KEY else ""} {onwards(stage)}
        WHERE id = ANY(ARRAY(SELECT id FROM chosen))
        RETURNING id, gate, route, priority, job_id, attempt
    ), taken AS (
        INSERT INTO taskflow.rate_tokens (gate, rule, per_ms, run_id, attempt)
        SELECT name, rule, rate_per_ms, id, attempt + 1 FROM chosen WHERE rate_per_ms IS NOT NULL
    ), spent AS (
        UPDATE taskflow.rate_tokens AS token
        SET frees_at = clock_timestamp() + per_ms * interval '1 ms'
        WHERE gate = ANY($1) AND frees_at IS NULL AND NOT coalesce((
            SELECT attempt = token.attempt - 1 AND passed >= {stage}
                OR attempt = token.attempt AND status = 'running' AND id <> ALL($2::bigint[])
            FROM taskflow.runs WHERE id = token.run_id
        ), false)
        RETURNING id
    )
    SELECT NULL, NULL, NULL, NULL, NULL, ARRAY(SELECT id FROM spent LIMIT 1) UNION ALL {MOVED}
    """


ADMIT = {stage: _admit(stage) for stage in Stage}

# Hops through the index, from one gate to the next.
OCCUPIED = """
WITH RECURSIVE occupied AS (
    (SELECT gate FROM taskflow.runs WHERE gate > $1 AND gate < $2 ORDER BY gate LIMIT 1)
    UNION ALL
    SELECT next.gate FROM occupied, LATERAL (
        SELECT gate FROM taskflow.runs WHERE gate > occupied.gate AND gate < $2
        ORDER BY gate LIMIT 1
    ) AS next
)
SELECT gate FROM occupied LIMIT $3
"""

_FREE_TOKENS = f"""
WITH freed AS (
    DELETE FROM taskflow.rate_tokens WHERE id = ANY(ARRAY(
        SELECT id FROM taskflow.rate_tokens WHERE frees_at <= now()
        ORDER BY frees_at LIMIT {_STEP} FOR UPDATE SKIP LOCKED
    ))
    RETURNING gate
)
SELECT DISTINCT gate FROM freed
"""

_OWING = f"SELECT DISTINCT gate FROM taskflow.rate_tokens WHERE frees_at IS NULL LIMIT {_STEP}"

# These scan the live table, so they are only ever run on a connection that plans afresh.
_OWNED = "(job_id = ANY($1::bigint[]) OR queue = ANY($2::text[]))"
_COUNT_RUNNING = f"""
UPDATE taskflow.runs SET passed = 3, key_gate = substring({next_gate()} FROM '^key .*')
WHERE id = ANY(ARRAY(
    SELECT id FROM taskflow.runs WHERE {_OWNED} AND status = 'running' ORDER BY id FOR UPDATE
))
"""
_UNSTARTED = f"due_at IS NULL AND status <> 'running' AND gate IS DISTINCT FROM '{STEPS_GATE}'"
_MISPLACED = f"""
SELECT id FROM taskflow.runs
WHERE {_OWNED} AND {_UNSTARTED} AND (passed > 0) = $3 AND {next_gate()} <> coalesce(gate, '')
ORDER BY -priority, id
"""
_PARK = f"""
WITH parked AS (
    UPDATE taskflow.runs SET {onwards()}
    WHERE id = ANY($1::bigint[]) AND {_UNSTARTED} AND (passed > 0) = $2
        AND {next_gate()} IS NOT NULL
    RETURNING id, attempt + 1
)
DELETE FROM taskflow.rate_tokens
WHERE frees_at IS NULL AND (run_id, attempt) IN (SELECT * FROM parked)
"""


class PostgresGates:
    def __init__(self, database: Database) -> None:
        self._database = database

    def locked(self) -> AbstractAsyncContextManager[None]:
        return self._database.transaction(hot=True, preamble=_BEGIN_PASS)

    async def admit(self, stage: Stage, names: Sequence[str], started: Collection[int]) -> Admitted:
        spent, *rows = await self._database.hot(ADMIT[stage], names, started)
        count = sum(len(row[-1]) for row in rows)
        return Admitted(moved_runs(rows), count == _STEP, bool(spent[-1]))

    async def occupied(self, after: str, before: str | None, limit: int) -> list[str]:
        return await self._names(OCCUPIED, after, before or STEPS_GATE, limit)

    async def free_tokens(self) -> list[str]:
        return await self._names(_FREE_TOKENS)

    async def owing(self) -> list[str]:
        return await self._names(_OWING)

    async def add(self, new: Sequence[Gate]) -> None:
        await self._database.execute(insert(gates).values([_row(gate) for gate in new]))

    async def replace(self, wanted: Mapping[int | str, Sequence[Gate]]) -> list[int | str]:
        before = defaultdict(list)
        stored = select(gates).where(_owned_by(wanted)).order_by(gates.c.stage)
        for old in await self._database.execute(stored):
            before[old.queue or old.job_id].append(old._asdict())
        changed = [owner for owner in wanted if before[owner] != [*map(_row, wanted[owner])]]
        if not changed:
            return []
        new = [gate for owner in changed for gate in wanted[owner]]
        async with self._database.transaction(preamble=_LOCK):
            await self._database.execute(delete(gates).where(_owned_by(changed)))
            windows = {gate.name: gate.rate.per_ms for gate in new if gate.rate}
            for row in (row for owner in changed for row in before[owner]):
                if row["rate_per_ms"] not in (None, windows.get(row["name"])):
                    await self._change_window(row["name"], windows.get(row["name"]))
            if new:
                await self.add(new)
                # What was admitted under the old limits has to ask again.
                await self._park([owner for owner in changed if wanted[owner]], admitted=True)
        return changed

    async def park(self, owners: Collection[int | str]) -> None:
        await self._park(owners, admitted=False)

    async def _park(self, owners: Collection[int | str], *, admitted: bool) -> None:
        scope = _jobs_and_queues(owners)
        async with self._database.transaction():
            await self._database.hot(_COUNT_RUNNING, *scope)
            ids = [row[0] for row in await self._database.hot(_MISPLACED, *scope, admitted)]
        for start in range(0, len(ids), _STEP):
            await self._database.hot(_PARK, ids[start : start + _STEP], admitted)

    async def _change_window(self, rule: str, per_ms: int | None) -> None:
        tokens = rate_tokens.c
        if per_ms is None:
            await self._database.execute(delete(rate_tokens).where(tokens.rule == rule))
            return
        shift = (per_ms - tokens.per_ms) * literal(timedelta(milliseconds=1))
        change = update(rate_tokens).values(per_ms=per_ms, frees_at=tokens.frees_at + shift)
        await self._database.execute(change.where(tokens.rule == rule))

    async def _names(self, statement: str, *arguments: Any) -> list[str]:
        return [row[0] for row in await self._database.hot(statement, *arguments)]


def _jobs_and_queues(owners: Collection[int | str]) -> tuple[list[int], list[str]]:
    return [o for o in owners if isinstance(o, int)], [o for o in owners if isinstance(o, str)]


def _owned_by(owners: Collection[int | str]) -> ColumnElement[bool]:
    job_ids, queues = _jobs_and_queues(owners)
    return among(gates.c.job_id, job_ids) | gates.c.queue.in_(queues)


def _row(gate: Gate) -> dict[str, Any]:
    is_queue = gate.stage is Stage.QUEUE
    return {
        "name": gate.name,
        "stage": int(gate.stage),
        "job_id": None if is_queue else int(gate.subject),
        "queue": gate.subject if is_queue else None,
        "paused": gate.paused,
        "most": gate.most,
        "rate_count": gate.rate and gate.rate.count,
        "rate_per_ms": gate.rate and gate.rate.per_ms,
        "key_path": gate.key and gate.key.split("."),
    }
