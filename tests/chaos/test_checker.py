"""Each of the checker's rules fails on evidence that breaks it, and on nothing that is allowed."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.chaos import rules
from tests.chaos.checker import Checker
from tests.chaos.evidence import Attempt, Evidence, Request, Run, Ticks, Wish
from tests.chaos.ledger import FILE, Execution, Writer, read_executions

NOON = datetime(2030, 1, 1, 12, tzinfo=UTC)


def add_run(evidence, wish, *outcomes, status="succeeded", start=None, at=0):
    """Its tag is its ID, and each attempt takes the next ten lines of the ledger."""
    tag, outcomes = len(evidence.runs) + 1, outcomes or ["succeeded"]
    evidence.wishes[tag] = wish
    evidence.requests.append(Request(range(tag, tag + 1), "accepted", [tag]))
    evidence.runs[tag] = Run(tag, wish.job, status, len(outcomes), tag, str(len(outcomes)))
    for number, outcome in enumerate(outcomes, 1):
        line = 10 * len(evidence.executions) if start is None else start + 10 * (number - 1)
        evidence.attempts.append(Attempt(tag, number, outcome))
        evidence.executions.append(Execution(tag, number, tag, 99, at, line, line + 9, outcome))


@pytest.fixture
def evidence():
    """Run 1 is plain, 2 failed and was lost before it succeeded, and 3 is its child."""
    evidence = Evidence(scheduled_from=NOON, scheduled_until=NOON)
    add_run(evidence, Wish("bulk"))
    add_run(evidence, Wish("step"), "failed", "lost", "succeeded")
    add_run(evidence, Wish("step", after=range(2, 3)))
    evidence.ticks = [Ticks(job, "missed", NOON, NOON, 1, None) for job in rules.SCHEDULES]
    evidence.witnessed = {(1, 0, "succeeded"), (2, 2, "lost")}
    return evidence


def breaches(evidence):
    return [line for lines in Checker(evidence).findings().values() for line in lines]


def test_what_the_promise_allows_is_no_breach(evidence):
    evidence.requests[0] = Request(range(1, 2), "none")
    evidence.requests.append(Request(range(50, 60), "none"))
    add_run(evidence, Wish("keyed", key=1), "lost", "succeeded", start=100)
    add_run(evidence, Wish("keyed", key=1), start=100)
    add_run(evidence, Wish("keyed", key=2), start=100)
    add_run(evidence, Wish("bulk", max_attempts=1), "interrupted", status="dead_lettered")
    add_run(evidence, Wish("command"), "failed", "succeeded")
    evidence.executions[-2].outcome, evidence.killed = None, {99}
    assert breaches(evidence) == []


def crowd(evidence):
    for n in range(rules.MAX_PARALLEL + 1):
        add_run(evidence, Wish(["http", "command"][n % 2]), start=100 + n)


def hurry(evidence):
    for n in range(rules.RATE_COUNT + 1):
        add_run(evidence, Wish("paced"), at=n * rules.RATE_SECONDS / (rules.RATE_COUNT + 1))


def skip_a_tick(evidence):
    late = NOON + timedelta(seconds=2)
    evidence.ticks.append(Ticks("tick_cron", "missed", late, late, 1, None))


BREACHES = {
    "has 0 of its 1 runs": lambda e: e.requests.append(Request(range(9, 10), "accepted")),
    "has 1 of its 2 runs": lambda e: e.requests.append(Request(range(3, 5), "none")),
    "other IDs": lambda e: setattr(e.requests[0], "run_ids", [7]),
    "is still retrying": lambda e: add_run(e, Wish("bulk"), "lost", status="retrying"),
    "workflow 5 is still running": lambda e: e.unfinished_workflows.append(5),
    "dead-lettered after 1 of": lambda e: add_run(e, Wish("bulk"), "lost", status="dead_lettered"),
    "was cancelled": lambda e: add_run(e, Wish("bulk"), "lost", status="cancelled"),
    "nobody asked for run 1": lambda e: setattr(e.requests[0], "answer", "refused"),
    "nobody asked for run 3": lambda e: e.wishes.pop(3),
    "asked for once": lambda e: e.runs.update({9: Run(9, "bulk", "queued", 0, 1)}),
    "Postgres has no such": lambda e: e.executions.append(Execution(1, 2, 1, 99, 0, 500)),
    "started twice": lambda e: e.executions.append(Execution(1, 1, 1, 98, 0, 500)),
    "has 2 outcomes for 3 attempts": lambda e: e.attempts.pop(1),
    "succeeded, and was repeated": lambda e: add_run(e, Wish("bulk"), "succeeded", "succeeded"),
    "maximum of 1": lambda e: add_run(e, Wish("bulk", max_attempts=1), "lost", "succeeded"),
    "but did not start": lambda e: e.executions.pop(0),
    "but did not end": lambda e: setattr(e.executions[1], "outcome", None),
    "its last outcome is lost": lambda e: add_run(e, Wish("bulk"), "lost"),
    "has the result of attempt 2": lambda e: setattr(e.runs[2], "result", "2"),
    "was lost, and is now failed": lambda e: e.witnessed.add((2, 1, "lost")),
    "was cancelled, and is now succeeded": lambda e: e.witnessed.add((1, 0, "cancelled")),
    "4 at once in the queue": crowd,
    "made 7 starts": hurry,
    "before its parent 2": lambda e: setattr(e.executions[-1], "start", 35),
    "its parent 2 is cancelled": lambda e: setattr(e.runs[2], "status", "cancelled"),
    "tick_cron was due at": skip_a_tick,
    "tick_all was due at": lambda e: e.ticks.append(e.ticks[0]),
    "no record of its ticks": lambda e: e.ticks.pop(),
    "which is not its run": lambda e: setattr(e.ticks[0], "outcome", "ran"),
    "is not the run of": lambda e: setattr(e.runs[1], "tick", NOON),
    "executor 7": lambda e: e.left_behind.append("executor 7"),
}


@pytest.mark.parametrize("expected", BREACHES)
def test_a_breach_is_found(evidence, expected):
    BREACHES[expected](evidence)
    assert [line for line in breaches(evidence) if expected in line], breaches(evidence)


def test_half_a_line_in_the_ledger_spoils_no_other(tmp_path):
    ledger = Writer(tmp_path)
    ledger.note("start", 1, 1, 7)
    with (tmp_path / FILE).open("a") as file:
        file.write("\nstart 2 1 8 99 12")
    ledger.end(1, 1, 7, failures=1)
    assert [(e.run_id, e.outcome) for e in read_executions(tmp_path)] == [(1, "failed")]
