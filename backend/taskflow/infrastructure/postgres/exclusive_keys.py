"""Unique and debounce keys. Nothing frees one: it simply names a run that is no longer there."""

from collections.abc import Collection, Mapping

from sqlalchemy import exists, select

from taskflow.application.ports.runs import Exclusive, NewRuns
from taskflow.infrastructure.postgres.database import Database, columns
from taskflow.infrastructure.postgres.tables.runs import exclusive_keys, runs

_UPSERT = """
INSERT INTO taskflow.exclusive_keys AS old (job_id, debounces, key, run_id)
SELECT * FROM unnest($1::bigint[], $2::bool[], $3::text[], $4::bigint[]) ORDER BY 1, 2, 3
ON CONFLICT (job_id, debounces, key)
DO UPDATE SET run_id = CASE WHEN excluded.run_id = 0 THEN old.run_id ELSE excluded.run_id END
RETURNING job_id, debounces, key, run_id
"""

# An expired run only awaits its cancellation, so it can stand for no other.
_IN_TIME = "coalesce(expires_at > statement_timestamp(), true)"

_UNFINISHED = f"""
SELECT id FROM taskflow.runs WHERE id = ANY($1::bigint[]) AND (status = 'running' OR {_IN_TIME})
"""

# It keeps its queue, host and priority. A command's arguments are in its overrides.
_POSTPONE = f"""
UPDATE taskflow.runs SET (payload, overrides, due_at, expires_at) = (
    SELECT ($2::text[])[place], CASE
            WHEN host IS NOT DISTINCT FROM own::jsonb -> 'host' THEN own
            ELSE (coalesce(own::jsonb, '{{}}') || jsonb_build_object('host', host))::text
        END, due,
        coalesce(($5::timestamptz[])[place], due + ($4::bigint[])[place] * interval '1 ms')
    FROM width_bucket(id, $1::bigint[]) AS place,
        LATERAL (SELECT statement_timestamp() + ($3::bigint[])[place] * interval '1 ms') AS t (due),
        LATERAL (SELECT ($6::text[])[place], overrides::jsonb -> 'host') AS kept (own, host)
)
WHERE id = ANY($1::bigint[]) AND status = 'delayed' AND attempt = 0 AND {_IN_TIME}
RETURNING id
"""

_FORGET = """
DELETE FROM taskflow.exclusive_keys
WHERE (job_id, debounces, key) IN (SELECT * FROM unnest($1::bigint[], $2::bool[], $3::text[]))
    AND NOT EXISTS (SELECT FROM taskflow.runs WHERE id = run_id)
"""


class PostgresExclusiveKeys:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def lock(self, keys: Collection[Exclusive]) -> dict[Exclusive, int]:
        latest = {
            key: run for key, run in (await self._upsert(dict.fromkeys(keys, 0))).items() if run
        }
        if not latest:
            return {}
        # A later statement, so that it sees the runs of whoever it waited for.
        unfinished = {row[0] for row in await self._database.hot(_UNFINISHED, [*latest.values()])}
        return {key: run for key, run in latest.items() if run in unfinished}

    async def bind(self, run_ids: Mapping[Exclusive, int]) -> None:
        await self._upsert(run_ids)

    async def postpone(self, latest: Mapping[int, NewRuns]) -> set[int]:
        rows = [
            (
                run_id,
                payloads[0],
                placement.delay_ms,
                placement.expires_in_ms,
                placement.expires_at,
                placement.overrides,
            )
            for run_id, (placement, payloads, _, _) in sorted(latest.items())
        ]
        return (
            {row[0] for row in await self._database.hot(_POSTPONE, *columns(rows))}
            if rows
            else set()
        )

    async def prune(self) -> None:
        key = exclusive_keys.c["job_id", "debounces", "key"]
        is_free = ~exists().where(runs.c.id == exclusive_keys.c.run_id)
        free = select(*key).where(is_free).limit(5000).with_for_update(skip_locked=True)
        while True:
            # Locked, then looked at again: the key's new run may have committed meanwhile.
            async with self._database.transaction():
                if not (rows := (await self._database.execute(free)).all()):
                    return
                await self._database.hot(_FORGET, *columns(rows))

    async def _upsert(self, run_ids: Mapping[Exclusive, int]) -> dict[Exclusive, int]:
        rows = [(*key, run_id) for key, run_id in run_ids.items()]
        stored = await self._database.hot(_UPSERT, *columns(rows)) if rows else []
        return {Exclusive(*row[:3]): row[3] for row in stored}
