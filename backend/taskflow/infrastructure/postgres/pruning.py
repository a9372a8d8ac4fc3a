"""Removes finished runs, with no index on when they finished.

A run finishes after it is created, and IDs rise with creation. So the runs that are due lie at the
start of their job's, queue's and status's part of an index, among some that finished late. A sweep
walks that start and leaves a mark, which says when the next one can find anything.

A workflow goes whole: first its own rows, which ends all retries of its runs, and then the runs.
"""

from collections.abc import Sequence

import msgspec

from taskflow.application.ports.pruning import Sweep
from taskflow.domain.retention import BUILT_IN, FOREVER
from taskflow.domain.workflows import STEP_MARK
from taskflow.infrastructure.postgres.census import PRUNED
from taskflow.infrastructure.postgres.database import Database, columns
from taskflow.infrastructure.postgres.fragments import erase
from taskflow.infrastructure.postgres.run_search import DISORDER
from taskflow.infrastructure.postgres.run_writer import KEY_LIFETIME

_DISCARDS_PER_ROW = 100
_DISORDER = f"interval '{DISORDER.total_seconds()} s'"

_TURN = """
INSERT INTO taskflow.pruning_turn AS turn VALUES (true, now() + $1::float8 * interval '1 s')
ON CONFLICT (id) DO UPDATE SET ends_at = excluded.ends_at WHERE $2 OR turn.ends_at <= now()
RETURNING id
"""


def _period(job_id: str, status: str) -> str:
    """As an interval. Read by the statement that removes, so a change applies at once."""
    field = f"replace({status}, '_lettered', 'Lettered') || 'Ms'"
    return f"""coalesce(nullif(coalesce(
        (SELECT definition -> 'retention' FROM taskflow.jobs WHERE id = {job_id}) ->> ({field}),
        (SELECT (defaults -> 'retention')::jsonb FROM taskflow.installation) ->> ({field}),
        '{msgspec.json.encode(BUILT_IN).decode()}'::jsonb ->> ({field})
    ), '{FOREVER}')::bigint * interval '1 ms', interval '1000 years')"""


# Steps of a WITH that follow `removed`.
_ERASE = f"""{erase("removed")}, remembered AS (
    INSERT INTO taskflow.counter_deltas (job_id, queue, counter, amount)
    SELECT job_id, queue, '{PRUNED}' || status, count(*) FROM removed GROUP BY 1, 2, 3
)"""

# A run that is being settled as a sweep begins may show up behind it, stamped a little earlier.
_DUE = f"""
SELECT job_id, queue, counter, 0::bigint, now() - {_DISORDER}
FROM taskflow.counter_rollups AS total
WHERE span = 'total' AND amount > 0 AND counter IN ('succeeded', 'cancelled', 'dead_lettered')
    AND now() - {_period("total.job_id", "counter")} > coalesce((
        SELECT oldest FROM taskflow.pruning_marks
        WHERE (job_id, queue, status) = (total.job_id, total.queue, total.counter)
    ), 'epoch')
"""

# `= ANY` keeps the walk off the primary key. Rows are removed by their address, so a run that was
# retried meanwhile is not found, even if it has finished again. One that is locked is left behind.
_ADVANCE = f"""
WITH sweeps AS MATERIALIZED (
    SELECT *, now() - {_period("sweep.job_id", "sweep.status")} AS cutoff
    FROM unnest($1::bigint[], $2::text[], $3::text[], $4::bigint[], $5::timestamptz[])
        WITH ORDINALITY AS sweep (job_id, queue, status, after, oldest, place)
), seen AS MATERIALIZED (
    SELECT place, run.*, finished_at < cutoff AND NOT unhandled AND NOT is_step AS is_due
    FROM sweeps, LATERAL (
        SELECT ctid AS address, id, created_at, finished_at, unhandled, CASE
            WHEN strpos(overrides, '{STEP_MARK}') > 0
            THEN overrides::json ->> 'workflow' IS NOT NULL ELSE false END AS is_step
        FROM taskflow.finished_runs
        WHERE job_id = ANY(ARRAY[sweeps.job_id]) AND queue = sweeps.queue
            AND status = sweeps.status AND id > after
        ORDER BY job_id, id LIMIT $6
    ) AS run
), removed AS (
    DELETE FROM taskflow.finished_runs WHERE ctid = ANY(ARRAY(
        SELECT ctid FROM taskflow.finished_runs
        WHERE ctid = ANY(ARRAY(SELECT address FROM seen WHERE is_due)) FOR UPDATE SKIP LOCKED
    ))
    RETURNING id, job_id, queue, status
), {_ERASE}, walked AS (
    SELECT place, count(*) = $6 AS has_more, max(id) AS last_id,
        max(created_at) - {_DISORDER} AS rest_since,
        min(finished_at) FILTER (WHERE NOT is_step AND NOT (is_due AND (
            SELECT (SELECT count(*) FROM removed) = (SELECT count(*) FROM seen WHERE is_due)
        ))) AS oldest_left
    FROM seen GROUP BY place
), advanced AS (
    SELECT job_id, queue, status,
        CASE WHEN has_more AND rest_since < cutoff THEN last_id END AS after,
        least(
            oldest, oldest_left, CASE WHEN has_more AND rest_since >= cutoff THEN rest_since END
        ) AS oldest
    FROM sweeps LEFT JOIN walked USING (place)
), marked AS (
    INSERT INTO taskflow.pruning_marks (job_id, queue, status, oldest)
    SELECT job_id, queue, status, oldest FROM advanced WHERE after IS NULL ORDER BY 1, 2, 3
    ON CONFLICT (job_id, queue, status) DO UPDATE SET oldest = excluded.oldest
)
SELECT * FROM advanced WHERE after IS NOT NULL
"""

# A retry locks its workflow first. What is kept is looked at again within a day, by when its dead
# letters may have been purged or its retention shortened.
_REVIEW = f"""
WITH locked AS (
    SELECT id, total, created_at, finished_at, idempotency_key FROM taskflow.workflows
    WHERE review_at <= now() ORDER BY review_at LIMIT 500 FOR UPDATE SKIP LOCKED
), judged AS MATERIALIZED (
    SELECT id, created_at, finished_at, CASE WHEN finished_at IS NOT NULL AND NOT EXISTS (
        SELECT FROM taskflow.workflow_steps WHERE workflow_id = flow.id AND failed > 0 AND (
            SELECT bool_or(status = 'dead_lettered') FROM taskflow.finished_runs
            WHERE id = ANY(run_ids)
        )
    ) THEN greatest(
        finished_at + coalesce((
            SELECT max(greatest(
                CASE WHEN succeeded > 0 THEN {_period("step.job_id", "'succeeded'")} END,
                CASE WHEN cancelled + skipped > 0 THEN {_period("step.job_id", "'cancelled'")} END
            ))
            FROM taskflow.workflow_steps AS step WHERE workflow_id = flow.id
        ), {_period("NULL", "'succeeded'")}),
        CASE WHEN idempotency_key IS NOT NULL THEN created_at + $1::interval END
    ) END AS ends_at
    FROM (SELECT *, sum(total) OVER (ORDER BY id) - total AS runs_before FROM locked) AS flow
    WHERE runs_before < 50000
), kept AS (
    UPDATE taskflow.workflows AS flow SET review_at = (
        SELECT least(ends_at, now() + interval '1 day', CASE WHEN finished_at IS NULL
            THEN now() + greatest(now() - created_at, interval '1 min') END)
        FROM judged WHERE id = flow.id
    )
    WHERE id = ANY(ARRAY(SELECT id FROM judged WHERE (ends_at <= now()) IS NOT TRUE))
), ended AS (
    DELETE FROM taskflow.workflows
    WHERE id = ANY(ARRAY(SELECT id FROM judged WHERE ends_at <= now()))
    RETURNING id
), steps AS (
    DELETE FROM taskflow.workflow_steps WHERE workflow_id = ANY(ARRAY(SELECT id FROM ended))
    RETURNING run_ids
), discarded AS (
    INSERT INTO taskflow.discarded_runs (run_ids)
    SELECT array_agg(id)
    FROM unnest(ARRAY(SELECT unnest(run_ids) FROM steps)) WITH ORDINALITY AS run (id, place)
    GROUP BY place / {_DISCARDS_PER_ROW}
)
SELECT count(*) FROM judged
"""

_REMOVE_DISCARDED = f"""
WITH taken AS (
    DELETE FROM taskflow.discarded_runs WHERE id = ANY(ARRAY(
        SELECT id FROM taskflow.discarded_runs ORDER BY id LIMIT $1 FOR UPDATE SKIP LOCKED
    ))
    RETURNING run_ids
), removed AS (
    DELETE FROM taskflow.finished_runs WHERE id = ANY(ARRAY(SELECT unnest(run_ids) FROM taken))
    RETURNING id, job_id, queue, status
), {_ERASE}
SELECT count(*) FROM taken
"""


class PostgresPruning:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def take_turn(self, seconds: float) -> bool:
        return bool(await self._database.hot(_TURN, seconds, False))

    async def keep_turn(self, seconds: float) -> None:
        await self._database.hot(_TURN, seconds, True)

    async def due(self) -> list[Sweep]:
        return [Sweep(*row) for row in await self._database.hot(_DUE)]

    async def advance(self, sweeps: Sequence[Sweep], reach: int) -> list[Sweep]:
        return [Sweep(*row) for row in await self._database.hot(_ADVANCE, *columns(sweeps), reach)]

    async def review_workflows(self) -> bool:
        return bool((await self._database.hot(_REVIEW, KEY_LIFETIME))[0][0])

    async def remove_discarded(self, runs: int) -> bool:
        rows = max(runs // _DISCARDS_PER_ROW, 1)
        return bool((await self._database.hot(_REMOVE_DISCARDED, rows))[0][0])
