"""SQL that several hot statements share, so that each rule is written once."""


def closed_gate(job_id: str = "job_id") -> str:
    """What a run has to wait behind, or NULL if it may be claimed."""
    return f"""CASE
        WHEN {job_id} IN (SELECT id FROM taskflow.jobs WHERE paused) THEN 'job ' || {job_id}
    END"""


def archive(source: str) -> str:
    """Steps of a WITH that record the deleted rows in `source` as finished.

    Those rows also have `final_status`, `finished_at` and `result`.
    """
    return f"""
    archived AS (
        INSERT INTO taskflow.finished_runs (
            id, job_id, created_at, started_at, finished_at, attempt, priority, isolated,
            unhandled, status, trigger, queue, overrides, payload, result
        )
        SELECT
            id, job_id, created_at, started_at, finished_at, attempt, priority, isolated,
            final_status = 'dead_lettered', final_status, trigger, queue, overrides, payload, result
        FROM {source}
    ), {count(source, "final_status")}"""


def count(source: str, counter: str, *, undo: bool = False) -> str:
    """A step of a WITH that adds the rows in `source` to a counter, or takes them off its total."""
    return f"""
    counted AS (
        INSERT INTO taskflow.counter_deltas (at, job_id, queue, counter, amount)
        SELECT {"NULL" if undo else "now()"}, job_id, queue, {counter}::text, {"-" * undo}count(*)
        FROM {source} GROUP BY 2, 3, 4
    )"""
