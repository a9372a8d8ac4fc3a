"""Draining under limits, beside PgQueuer with none, and what others' limits cost a run."""

from tests.bench.stack import peer_drain, stack
from tests.bench.systems import COMMON_SLOTS, SYSTEMS, UNLIMITED
from tests.bench.targets import Row

LIMITED_RUNS = 30_000
FREE_RUNS = 80_000
KEYS = 1000
PEER = "PgQueuer with no limit"

ROWS = [
    Row("Drain under a concurrency of 100", "job", "/s", "at least", 0.5, PEER),
    Row(f"Drain over {KEYS:,} keys, one run each at a time", "keys", "/s", "at least", 0.5, PEER),
    Row(
        "Drain of a job with no limit, beside limited ones",
        "beside",
        "/s",
        "at least",
        0.95,
        "alone",
    ),
]


def measure(trials):
    return {
        "job": _drain(trials, LIMITED_RUNS, {"concurrency": 100}),
        "keys": _drain(trials, LIMITED_RUNS, {"key": "customer", "keyConcurrency": 1}),
        "alone": _drain(trials, FREE_RUNS, {}),
        "beside": _drain(trials, FREE_RUNS, {}, limited_neighbours=20),
        PEER: peer_drain(trials, "pgqueuer", SYSTEMS["pgqueuer"].settings([UNLIMITED])),
    }


def _drain(trials, runs, limits, limited_neighbours=0):
    with stack(trials) as ours:
        for number in range(limited_neighbours):
            neighbour = {"name": f"other-{number}", "handler": "noop", "limits": {"concurrency": 1}}
            ours.client.jobs.create(neighbour)
        ours.client.jobs.create({"name": "work", "handler": "noop", "limits": limits})
        ours.fill("work", [{"customer": number % KEYS} for number in range(runs)])
        return ours.drain_rate(ours.worker(KEYS if "key" in limits else COMMON_SLOTS), runs)
