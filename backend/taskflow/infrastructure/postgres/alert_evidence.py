"""What alert rules look at."""

from collections.abc import Sequence

from taskflow.application.ports.alerts import Occurrence
from taskflow.domain.alerts.incidents import Finding
from taskflow.domain.alerts.rules import AlertRule, Condition
from taskflow.infrastructure.postgres.database import Database, columns

# The lock passes over a rule that is being removed, where the foreign key would fail.
_RECORD = """
INSERT INTO taskflow.occurrences (rule, job_id, amount, detail)
SELECT rule.name, new.job_id, new.amount, new.detail
FROM unnest($2::bigint[], $3::text[], $4::bigint[], $5::text[])
    AS new (job_id, queue, amount, detail)
JOIN taskflow.alert_rules AS rule ON rule.condition = $1 AND NOT rule.paused
    AND (rule.job_id IS NULL OR rule.job_id = new.job_id)
    AND (rule.queue IS NULL OR rule.queue = new.queue)
FOR KEY SHARE OF rule
"""

_TAKE = """
WITH taken AS (DELETE FROM taskflow.occurrences WHERE rule = $1 RETURNING *)
SELECT jobs.id::text, name, (array_agg(detail ORDER BY taken.id DESC))[1], sum(amount)::bigint
FROM taken JOIN taskflow.jobs ON jobs.id = job_id
GROUP BY jobs.id ORDER BY 4 DESC, 2
"""

# Each schedule is judged by its newest tick whose deadline has passed. Only a deadline that passed
# since the last check opens an incident. The minute's overlap covers ticks that were recorded
# before that check and committed after it.
# Retention may be shorter than the deadline, so the counters, which outlive runs, are asked too.
# They know only the minute, or after two days the day, and so yield to a kept success of that time.
_OVERDUE = """
SELECT jobs.id::text, jobs.name, tick.at, tick.outcome, tick.run_id
FROM taskflow.alert_rules AS rule, taskflow.schedules JOIN taskflow.jobs ON jobs.id = job_id,
LATERAL (SELECT $2::float8 * interval '1 ms' AS allowed) AS deadline,
LATERAL (
    SELECT at, recorded_at, outcome, run_id FROM taskflow.ticks
    WHERE job_id BETWEEN jobs.id AND jobs.id AND outcome <> 'backfilled' AND at <= now() - allowed
    ORDER BY job_id DESC, id DESC LIMIT 1
) AS tick LEFT JOIN LATERAL (
    SELECT finished_at FROM taskflow.finished_runs
    WHERE job_id BETWEEN jobs.id AND jobs.id AND queue = jobs.queue AND status = 'succeeded'
    ORDER BY job_id DESC, id DESC LIMIT 1
) AS newest ON true
WHERE rule.name = $1 AND (rule.job_id IS NULL OR rule.job_id = jobs.id)
    AND NOT schedules.paused AND NOT jobs.paused
    AND (
        greatest(tick.at + allowed, tick.recorded_at) > rule.checked_at - interval '1 min'
        OR jobs.id::text IN (
            SELECT key FROM taskflow.incidents WHERE incidents.rule = $1 AND resolved_at IS NULL
        )
    )
    AND CASE
        WHEN newest.finished_at >= tick.at OR (
            SELECT status = 'succeeded' FROM taskflow.finished_runs WHERE id = tick.run_id
        ) THEN false
        ELSE (
            SELECT true FROM (VALUES ('minute'), ('day')) AS spans (unit), LATERAL (
                SELECT FROM taskflow.counter_rollups
                WHERE span = unit AND bucket >= date_trunc(unit, tick.at, 'UTC')
                    AND job_id = jobs.id AND counter = 'succeeded'
                LIMIT 1
            ) AS counted
            WHERE (unit = 'minute' OR allowed >= interval '47 h')
                AND (newest.finished_at >= date_trunc(unit, tick.at, 'UTC')) IS NOT TRUE
            LIMIT 1
        ) IS NULL
    END
ORDER BY jobs.name
"""

# The stored status, which recovery sets only when the silence is not Postgres's own. Each loss is
# reported, even if the worker was replaced at once; it is found again only while it is not.
_LOST = """
SELECT lost.id::text, lost.name, lost.heartbeat_at
FROM taskflow.alert_rules AS rule, taskflow.workers AS lost, LATERAL (
    SELECT bool_or(resolved_at IS NULL) AS is_firing FROM taskflow.incidents
    WHERE incidents.rule = $1 AND condition = 'lost_worker' AND key = lost.id::text
        AND last_seen_at > lost.heartbeat_at
) AS reported
WHERE rule.name = $1 AND lost.status = 'lost' AND lost.heartbeat_at > now() - interval '1 day'
    AND lost.heartbeat_at + lost.lease_ms * interval '1 ms' > rule.watching_since
    AND (is_firing IS NULL OR is_firing AND NOT EXISTS (
        SELECT FROM taskflow.workers AS heir
        WHERE heir.status = 'online' AND heir.started_at > lost.heartbeat_at
            AND (heir.queues = '{}' OR lost.queues <> '{}' AND heir.queues @> lost.queues)
    ))
ORDER BY lost.id
"""

_TIME = "%Y-%m-%d %H:%M:%S UTC"


class PostgresEvidence:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def record(self, condition: Condition, occurrences: Sequence[Occurrence]) -> None:
        if occurrences:
            await self._database.hot(_RECORD, condition, *columns(occurrences))

    async def take_occurrences(self, rule: AlertRule) -> list[Finding]:
        return [Finding(*row) for row in await self._database.hot(_TAKE, rule.name)]

    async def overdue_schedules(self, rule: AlertRule) -> list[Finding]:
        findings = []
        rows = await self._database.hot(_OVERDUE, rule.name, rule.after_ms)
        for job_id, job, at, outcome, run_id in rows:
            fate = f"made run {run_id}" if outcome == "ran" else f"was {outcome}"
            findings.append(Finding(job_id, job, f"The tick of {at:{_TIME}} {fate}."))
        return findings

    async def lost_workers(self, rule: AlertRule) -> list[Finding]:
        return [
            Finding(worker_id, name, f"Its last heartbeat was at {heartbeat_at:{_TIME}}.")
            for worker_id, name, heartbeat_at in await self._database.hot(_LOST, rule.name)
        ]
