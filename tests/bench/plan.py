"""Which trials a run consists of, and in what order."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import chain, zip_longest

from tests.bench import measures
from tests.bench.systems import Setting, System, TaskFlow


@dataclass(frozen=True)
class Case:
    system: System
    measure: Callable
    setting: Setting | None = None


def drain_cases(system, options):
    backlog = options.backlog or system.backlog
    for setting in system.settings(options.slots or system.slots):
        yield Case(system, partial(measures.drain, setting=setting, backlog=backlog), setting)


def bulk_cases(system, options):
    if system.has_bulk_call:
        yield Case(system, measures.bulk_enqueue)


def enqueue_cases(system, options):
    for callers in (1, 64):
        yield Case(system, partial(measures.single_enqueue, callers=callers))


def latency_cases(system, options):
    yield Case(system, measures.latency)


def idle_cases(system, options):
    if isinstance(system, TaskFlow):
        yield Case(system, measures.idle_cost)


MEASURES = {
    "drain": drain_cases,
    "bulk": bulk_cases,
    "enqueue": enqueue_cases,
    "latency": latency_cases,
    "idle": idle_cases,
}


def plan(options):
    """List the trials. Systems take turns, so that a slow spell of the machine hits them alike."""
    one_round = []
    for cases_of in options.measures:
        turns = zip_longest(*(cases_of(system, options) for system in options.systems))
        one_round += filter(None, chain.from_iterable(turns))
    return one_round * options.repeats
