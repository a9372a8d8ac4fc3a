"""SQL that several hot statements share, so that each rule is written once."""

from collections.abc import Iterable
from typing import Any

from taskflow.application.ports.events import RunChange
from taskflow.application.ports.gates import Moved
from taskflow.domain.routes import Lane
from taskflow.domain.runs import RunStatus

_GATES_OF_RUN = """taskflow.gates AS g
    WHERE g.name IN ('key ' || {0}job_id, 'job ' || {0}job_id, 'queue ' || {0}queue)"""


def _has_gates(run: str) -> str:
    """All that a run with no limit pays. A few gates are hashed once, and many are looked up."""
    return f"""CASE WHEN EXISTS (SELECT FROM taskflow.gates OFFSET 300)
        THEN (SELECT true FROM {_GATES_OF_RUN.format(f"{run}.")} LIMIT 1)
        ELSE job_id IN (SELECT job_id FROM taskflow.gates WHERE job_id IS NOT NULL)
            OR queue IN (SELECT queue FROM taskflow.gates WHERE queue IS NOT NULL)
    END"""


# A queued run may have been overtaken by a pause or a new limit.
HELD_BACK = f"""CASE WHEN {_has_gates("runs")} THEN
    passed < 3 OR (SELECT bool_or(g.paused) FROM {_GATES_OF_RUN.format("runs.")})
ELSE false END"""

# Runs under a limit of one stay in order, so they keep that slot while they wait for a retry.
KEPT_STAGE = f"""CASE WHEN passed = 0 THEN 0 ELSE (
    SELECT coalesce(max(g.stage), 0) FROM {_GATES_OF_RUN.format("runs.")} AND g.most = 1
) END"""

IN_TIME = "(expires_at IS NULL OR expires_at > now())"

# NULL for a run that holds no slot; else its key's gate, if it has one.
SLOT = "CASE WHEN passed > 0 THEN coalesce(key_gate, '') END"

# What a run waits behind until the runs that it depends on have finished. It sorts after all gates.
STEPS_GATE = "steps"


def next_gate(passed: int = 0, run: str = "runs") -> str:
    """The first gate of a later stage, or NULL if there is none and the run may be claimed."""
    return f"""CASE WHEN {_has_gates(run)} THEN (
        SELECT g.name || CASE WHEN g.key_path IS NULL THEN '' ELSE (
            SELECT ' ' || CASE WHEN length(value) > 200 THEN md5(value) ELSE value END
            FROM coalesce({run}.payload::json #>> g.key_path, '') AS value
        ) END
        FROM {_GATES_OF_RUN.format(f"{run}.")} AND g.stage > {passed} ORDER BY g.stage LIMIT 1
    ) END"""


def onwards(passed: int = 0) -> str:
    """Assignments that take a run to its next gate or, if there is none, queue it."""
    return f"""(gate, status, passed, turn) = (
        SELECT
            next.gate,
            CASE WHEN next.gate IS NULL THEN 'queued' ELSE 'waiting' END,
            {f"CASE WHEN next.gate IS NULL THEN 3 ELSE {passed} END" if passed else "0"},
            {_TURNS.get(passed, "turn")}
        FROM (SELECT {next_gate(passed)} AS gate OFFSET 0) AS next
    )"""


_TURNS = {
    0: "NULL::bigint",
    1: "CASE WHEN next.gate IS NOT NULL THEN nextval('taskflow.runs_id_seq') END",
}

# Ends a WITH whose step `moved` has taken runs onwards. `moved_runs` reads the rows.
MOVED = (
    "SELECT gate, route, priority, job_id, attempt, array_agg(id) FROM moved GROUP BY 1, 2, 3, 4, 5"
)


def moved_runs(rows: Iterable[Any]) -> Moved:
    moved = Moved({}, set(), [])
    for gate, route, priority, job_id, attempt, ids in rows:
        status = RunStatus.WAITING if gate else RunStatus.QUEUED
        moved.changes.append(RunChange(job_id, route.partition(" ")[0], status, attempt, ids))
        if gate:
            moved.gates.add(gate)
        else:
            moved.queued.setdefault(Lane(route, priority), []).extend(ids)
    return moved


def archive(source: str) -> str:
    """Steps of a WITH that record the deleted rows in `source` as finished.

    Those rows also have `final_status`, `finished_at`, `result` and `reason`.
    """
    return f"""
    archived AS (
        INSERT INTO taskflow.finished_runs (
            id, job_id, created_at, started_at, finished_at, attempt, priority, isolated,
            unhandled, status, trigger, queue, overrides, payload, result, reason
        )
        SELECT
            id, job_id, created_at, started_at, finished_at, attempt, priority, isolated,
            final_status = 'dead_lettered', final_status, trigger, queue, overrides, payload,
            result, reason
        FROM {source}
    ), {count(source, "final_status")}"""


def erase(source: str) -> str:
    """Steps of a WITH that remove all else of the finished runs that `source` has deleted."""
    return f"""
    attempts AS (
        DELETE FROM taskflow.attempts WHERE run_id = ANY(ARRAY(SELECT id FROM {source}))
    ), logs AS (
        DELETE FROM taskflow.run_logs WHERE run_id = ANY(ARRAY(SELECT id FROM {source}))
    ), {count(source, "status", undo=True)}"""


def count(source: str, counter: str, *, undo: bool = False) -> str:
    """A step of a WITH that adds the rows in `source` to a counter, or takes them off its total."""
    return f"""
    counted AS (
        INSERT INTO taskflow.counter_deltas (at, job_id, queue, counter, amount)
        SELECT {"NULL" if undo else "now()"}, job_id, queue, {counter}::text, {"-" * undo}count(*)
        FROM {source} GROUP BY 2, 3, 4
    )"""
