"""What a large backlog, a long history and an old snapshot do to the drain rate."""

from tests.bench.features.pages import FINISHED, seed
from tests.bench.stack import stack
from tests.bench.stores import Database
from tests.bench.systems import COMMON_SLOTS
from tests.bench.targets import Row

RUNS = 80_000
PLAIN = "the plain rate"

ROWS = [
    Row("Drain of ten times the backlog", "backlog", "/s", "at least", 0.85, PLAIN),
    Row(f"Drain with {FINISHED:,} finished runs", "history", "/s", "at least", 0.85, PLAIN),
    Row("Drain behind an old snapshot", "snapshot", "/s", "at least", 0.85, PLAIN),
]


def measure(trials):
    figures = {}
    with stack(trials) as ours:
        figures[PLAIN] = _drain(ours, RUNS)
    with stack(trials) as ours, Database(ours.trial.database.url) as holder:
        holder.value("BEGIN ISOLATION LEVEL REPEATABLE READ")
        holder.value("SELECT count(*) FROM taskflow.runs")
        figures["snapshot"] = _drain(ours, RUNS)
    with stack(trials) as ours:
        figures["backlog"] = _drain(ours, 10 * RUNS)
    with stack(trials) as ours:
        seed(ours, queued=0)
        ours.last_seeded = FINISHED
        ours.sql("CHECKPOINT")
        figures["history"] = _drain(ours, RUNS)
    return figures


def _drain(ours, runs):
    earlier = ours.trial.system.ledger.succeeded(ours.trial)
    ours.define("noop")
    ours.fill("noop", [{"n": 0}] * runs)
    return ours.drain_rate(ours.worker(COMMON_SLOTS), runs, earlier)
