"""Inserts runs, and the keys that make that idempotent."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from itertools import chain, repeat

import msgspec
from sqlalchemy import delete, func, select, tuple_

from taskflow.application.ports.runs import IdempotencyKey, Inserted, KeyUse, NewRuns, Placement
from taskflow.domain.runs import RunStatus
from taskflow.infrastructure.postgres.database import Database, columns
from taskflow.infrastructure.postgres.fragments import STEPS_GATE, count, next_gate
from taskflow.infrastructure.postgres.tables.runs import idempotency_keys, runs

KEY_LIFETIME = timedelta(hours=48)

_PLACEMENT_TYPES = (
    "bigint",
    "text",
    "text",
    "smallint",
    "text",
    "text",
    *("bigint", "timestamptz") * 2,
)
_PLACEMENT = [f"${n}::{kind}" for n, kind in enumerate(_PLACEMENT_TYPES, start=3)]
# Not `now()`, which in a caller's transaction may be long past.
_NOW = "statement_timestamp()"


def _insert(source: str, gate: str) -> str:
    return f"""
    WITH current AS (
        SELECT $1::bigint IS NULL OR $1 = revision AS is_current FROM taskflow.installation
    ), made AS (
        INSERT INTO taskflow.runs (
            job_id, queue, route, priority, trigger, overrides, payload, due_at, gate, status,
            expires_at, created_at, ready_at
        )
        SELECT
            job_id, queue, route, priority, trigger, overrides, payload,
            CASE WHEN later THEN due_at END,
            CASE WHEN NOT later THEN gate END,
            CASE WHEN later THEN 'delayed' WHEN gate IS NULL THEN 'queued' ELSE 'waiting' END,
            coalesce(expires_at, greatest(due_at, {_NOW}) + expires_in_ms * interval '1 ms'),
            {_NOW}, {_NOW}
        FROM ({source}) AS new ({", ".join(Placement._fields)}, payload),
            LATERAL (SELECT coalesce(run_at, {_NOW} + delay_ms * interval '1 ms')) AS due (due_at),
            LATERAL (SELECT coalesce(due_at > {_NOW}, false) AS later) AS timing,
            LATERAL ({gate}) AS first (gate)
        WHERE (SELECT is_current FROM current)
        RETURNING id, job_id, queue, status, gate
    ), {count("made", "'created'")}
    SELECT
        (SELECT is_current FROM current),
        {_NOW},
        array_agg(id),
        array_agg(id) FILTER (WHERE status = 'delayed'),
        array_agg(id) FILTER (WHERE status = 'waiting'),
        array_agg(gate) FILTER (WHERE status = 'waiting')
    FROM made
    """


# The same insert in six forms. When runs share a placement, it is sent once; when the plan shows
# no gates, none is looked for. If one has just gone up, the claim still stops at it.
_SOURCES = {
    True: f"SELECT {', '.join(_PLACEMENT)}, unnest($2::text[])",
    False: f"SELECT * FROM unnest({'[], '.join(_PLACEMENT)}[], $2::text[])",
}
_GATES = {
    True: f"SELECT {next_gate(run='new')} OFFSET 0",
    False: "SELECT NULL::text",
    STEPS_GATE: f"SELECT '{STEPS_GATE}'::text",
}
_INSERTS = {
    (alike, gated): _insert(source, gate)
    for alike, source in _SOURCES.items()
    for gated, gate in _GATES.items()
}

_RESERVE_KEYS = """
INSERT INTO taskflow.idempotency_keys (job_id, key, fingerprint)
SELECT * FROM unnest($1::bigint[], $2::text[], $3::bytea[]) ORDER BY 2, 1
ON CONFLICT DO NOTHING
RETURNING job_id, key
"""

_KEY_USES = """
SELECT used.* FROM unnest($1::bigint[], $2::text[]) AS asked (job_id, key), LATERAL (
    SELECT job_id, key, fingerprint, run_ids FROM taskflow.idempotency_keys
    WHERE key = asked.key AND job_id = asked.job_id LIMIT 1
) AS used
"""

# An upsert goes by the primary key whatever the planner believes about the table.
_BIND_KEYS = """
INSERT INTO taskflow.idempotency_keys (job_id, key, fingerprint, run_ids)
SELECT job_id, key, '', run_ids
FROM json_to_recordset($1::text::json) AS bound (job_id bigint, key text, run_ids bigint[])
ON CONFLICT (job_id, key) DO UPDATE SET run_ids = excluded.run_ids
RETURNING job_id
"""


class PostgresRunWriter:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def insert_many(
        self, runs: Sequence[NewRuns], revision: int | None = None, *, held: bool = False
    ) -> Inserted | None:
        payloads = list(chain.from_iterable(group.payloads for group in runs))
        alike = bool(runs) and all(group.placement == runs[0].placement for group in runs)
        placements: Sequence[object]
        if alike:
            placements = runs[0].placement
        else:
            each = chain.from_iterable(repeat(g.placement, len(g.payloads)) for g in runs)
            placements = columns(list(each)) or [()] * len(_PLACEMENT)
        statement = _INSERTS[alike, STEPS_GATE if held else any(group.is_gated for group in runs)]
        rows = await self._database.hot(statement, revision, payloads, *placements)
        is_current, now, ids, delayed, waiting, gates = rows[0]
        if not is_current:
            return None
        held_back = dict.fromkeys(delayed or (), RunStatus.DELAYED)
        held_back |= dict.fromkeys(waiting or (), RunStatus.WAITING)
        return Inserted(sorted(ids or ()), held_back, set(gates or ()) - {STEPS_GATE}, now)

    async def refuse_to_wait(self) -> None:
        await self._database.hot("SELECT set_config('lock_timeout', '100ms', true)")

    async def reserve_keys(
        self, fingerprints: Mapping[IdempotencyKey, bytes]
    ) -> dict[IdempotencyKey, KeyUse]:
        wanted = [(*key, fingerprint) for key, fingerprint in fingerprints.items()]
        rows = await self._database.hot(_RESERVE_KEYS, *columns(wanted))
        taken = fingerprints.keys() - {IdempotencyKey(*row) for row in rows}
        if not taken:
            return {}
        # A later statement, so that it sees what the insert waited for.
        uses = await self._database.hot(_KEY_USES, *columns(list(taken)))
        return {IdempotencyKey(*row[:2]): KeyUse(bytes(row[2]), row[3]) for row in uses}

    async def bind_keys(self, run_ids: Mapping[IdempotencyKey, list[int]]) -> None:
        bound = [{**key._asdict(), "run_ids": ids} for key, ids in run_ids.items()]
        await self._database.hot(_BIND_KEYS, msgspec.json.encode(bound).decode())

    async def forget_old_keys(self) -> None:
        keys = idempotency_keys.c
        old = select(keys.job_id, keys.key).where(keys.created_at < func.now() - KEY_LIFETIME)
        # A key outlasts its run's wait, however long that is.
        unfinished = select(runs.c.id).where(runs.c.id == keys.run_ids[1]).exists()
        step = old.where(~unfinished).limit(10_000).with_for_update(skip_locked=True)
        forget = delete(idempotency_keys).where(tuple_(keys.job_id, keys.key).in_(step))
        while (await self._database.execute(forget)).rowcount:
            pass
