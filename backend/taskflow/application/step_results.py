"""What steps returned, a page at a time, since a batch may be of any size."""

from collections.abc import Sequence

import msgspec

from taskflow.application.paging import pair_cursor
from taskflow.application.ports.runs import RunReader
from taskflow.application.ports.workflows import WorkflowStore
from taskflow.application.runs import Runs
from taskflow.domain.documents import Page, parse_id
from taskflow.domain.errors import NotFound
from taskflow.domain.runs import NULL, RunResult, RunStatus
from taskflow.domain.workflows import MAX_RUNS, StepKey, StepResult, StepState, step_in

# A page ends early once its results add up to this.
_PAGE_BYTES = 4 * 1024 * 1024


class StepResults:
    def __init__(self, store: WorkflowStore, reader: RunReader, runs: Runs) -> None:
        self._store = store
        self._reader = reader
        self._runs = runs

    async def of_step(
        self, workflow: str, step: str, cursor: str | None, limit: int, only_failed: bool = False
    ) -> Page[StepResult]:
        key = StepKey(parse_id(workflow, "workflow"), step)
        steps = await self._store.with_parents([key]) if step.isprintable() else {}
        if key not in steps:
            raise NotFound(f"there is no step {step[:100]!r} in workflow {workflow}")
        return await self._page([steps[key]], cursor, limit, only_failed)

    async def of_runs_parents(
        self, run_id: str, parent: str | None, cursor: str | None, limit: int
    ) -> Page[StepResult]:
        key = step_in((await self._runs.get(run_id)).overrides)
        return await self.of_parents(key, parent, cursor, limit)

    async def of_parents(
        self, key: StepKey | None, parent: str | None, cursor: str | None, limit: int
    ) -> Page[StepResult]:
        """In the order of `after`, or those of one parent."""
        steps = await self._store.with_parents([key]) if key else {}
        parents = steps[key].parents if key else []
        chosen = [steps[each] for each in parents if parent in (None, each.name)]
        if parent is not None and not chosen:
            names = ", ".join(each.name for each in parents[:20]) or "none"
            raise NotFound(f"this run has no parent step {parent[:100]!r}; it has {names}")
        return await self._page(chosen, cursor, limit, only_failed=False)

    async def _page(
        self, steps: Sequence[StepState], cursor: str | None, limit: int, only_failed: bool
    ) -> Page[StepResult]:
        at, start = pair_cursor(cursor)
        start = min(start, MAX_RUNS)
        items: list[StepResult] = []
        room = _PAGE_BYTES
        while at < len(steps) and len(items) < limit and room > 0:
            key = steps[at].key
            ids = await self._store.slice(key, start, limit - len(items), room, only_failed)
            found = {int(run.id): run for run in await self._reader.results(list(ids.values()))}
            for index, run_id in ids.items():
                run = found.get(run_id) or _purged(run_id)
                items.append(StepResult(**msgspec.structs.asdict(run), step=key.name, index=index))
                room -= len(run.result)
            start = max(ids, default=MAX_RUNS) + 1
            if start >= steps[at].counts.total:
                at, start = at + 1, 0
        return Page(items, f"{at}-{start}" if at < len(steps) else None)


def _purged(run_id: int) -> RunResult:
    return RunResult(str(run_id), RunStatus.DEAD_LETTERED, NULL, "it was purged from the DLQ")
