"""Housekeeping that every server and worker does. Any number may do it at once."""

from taskflow.application.ports.runs import Counters, RunWriter
from taskflow.application.ports.users import Throttle
from taskflow.application.ports.workers import WorkerStore
from taskflow.application.recovery import Recovery
from taskflow.runtime.loops import Loop


def maintenance_loops(
    recovery: Recovery,
    counters: Counters,
    writer: RunWriter,
    workers: WorkerStore,
    throttle: Throttle,
) -> list[Loop]:
    async def fold() -> float | None:
        return 0 if await counters.fold() else None

    async def prune() -> None:
        await counters.prune()
        await writer.forget_old_keys()
        await workers.prune()
        await throttle.prune()

    return [
        Loop("recovery", recovery.recover_lost_workers, 1),
        Loop("counters", fold, 5),
        Loop("pruning", prune, 600),
    ]
