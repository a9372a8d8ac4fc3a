"""Removes the runs whose retention has ended. The processes take turns, so only one works."""

import time

from taskflow.application.ports.pruning import PruningStore, Sweep

INTERVAL = 60.0
# Steps are sized by time, since one run may have no log and the next one thousands of lines.
_STEP_SECONDS = 0.1
_FIRST_STEP = 20
_LARGEST_STEP = 5000
# When many jobs each have a few runs due, they share a step.
_LEAST_REACH = 20
# Of a step's duration. It leaves Postgres room for the runs that are live.
_REST = 0.25


class Pruner:
    def __init__(self, store: PruningStore) -> None:
        self._store = store
        self._sweeps: list[Sweep] = []
        self._has_turn = False
        self._size = _FIRST_STEP

    async def prune(self) -> float | None:
        """One pass of a loop: a short step. None when this process has nothing more to do."""
        if self._has_turn:
            await self._store.keep_turn(INTERVAL)
        elif await self._store.take_turn(INTERVAL):
            self._sweeps = await self._store.due()
            self._has_turn = True
        else:
            return None
        # If this step fails, as by taking too long, the next is a small one.
        size, self._size = self._size, _FIRST_STEP
        began = time.monotonic()
        if not await self._step(size):
            self._has_turn = False
            return None
        took = time.monotonic() - began
        fitting = int(size * _STEP_SECONDS / took)
        self._size = max(_FIRST_STEP, min(fitting, size * 4, _LARGEST_STEP))
        return took * _REST

    async def _step(self, size: int) -> bool:
        if sweeps := self._sweeps[: size // _LEAST_REACH]:
            going_on = await self._store.advance(sweeps, size // len(sweeps))
            self._sweeps = self._sweeps[len(sweeps) :] + going_on
            return True
        return await self._store.remove_discarded(size) or await self._store.review_workflows()
