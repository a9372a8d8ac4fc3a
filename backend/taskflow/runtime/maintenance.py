"""Housekeeping that every server and worker does. Any number may do it at once."""

from collections.abc import Awaitable, Callable, Sequence

from taskflow.application.ports.pruning import PruningStore
from taskflow.application.ports.runs import Counters
from taskflow.application.recovery import Recovery
from taskflow.runtime.loops import Loop
from taskflow.runtime.pruner import INTERVAL, Pruner


def maintenance_loops(
    recovery: Recovery,
    counters: Counters,
    pruning: PruningStore,
    chores: Sequence[Callable[[], Awaitable[None]]],
) -> list[Loop]:
    """Chores are in no hurry. Most forget records that have a fixed lifetime."""

    async def fold() -> float | None:
        return 0 if await counters.fold() else None

    async def tidy() -> None:
        failures = []
        for chore in chores:
            try:
                await chore()
            except Exception as error:  # It must not hold up the others.
                failures.append(error)
        if failures:
            raise failures[0]

    return [
        Loop("recovery", recovery.recover_lost_workers, 1),
        Loop("counters", fold, 5),
        Loop("retention", Pruner(pruning).prune, INTERVAL),
        Loop("tidying", tidy, 600),
    ]
