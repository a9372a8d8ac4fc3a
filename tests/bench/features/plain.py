"""Plain `def` handlers, each in a process, beside Celery's prefork pool."""

from tests.bench.stack import peer_drain, stack
from tests.bench.systems import Setting
from tests.bench.targets import Row

RUNS = 30_000
PEER = "Celery prefork"

ROWS = [Row("Drain with plain `def` handlers", "plain", "/s", "at least", 5, PEER)]


def measure(trials):
    prefork = [Setting(slots, {"pool": "prefork"}) for slots in (1, 2, 8)]
    return {
        "plain": max(_drain(trials, slots) for slots in (16, 32)),
        PEER: peer_drain(trials, "celery", prefork),
    }


def _drain(trials, slots):
    with stack(trials) as ours:
        ours.define("plain")
        ours.fill("plain", [{"n": 0}] * RUNS)
        return ours.drain_rate(ours.worker(slots), RUNS)
