"""Looking at the fleet, which every role may do."""

import math

from taskflow.application.paging import id_cursor, page_of
from taskflow.application.ports.workers import SAMPLE_INTERVAL, WorkerStore
from taskflow.domain.documents import Page, is_id
from taskflow.domain.errors import NotFound
from taskflow.domain.workers import Worker, WorkerLine, WorkerRun, WorkerSample

_MOST_POINTS = 120


class Workers:
    def __init__(self, store: WorkerStore) -> None:
        self._store = store

    async def page(self, cursor: str | None, limit: int) -> Page[Worker]:
        rows = await self._store.page(id_cursor(cursor) if cursor else None, limit + 1)
        return page_of(rows, limit, lambda worker: worker.id)

    async def get(self, reference: str) -> Worker:
        """By ID or by name. Of workers that had the same name, the latest."""
        key = int(reference) if is_id(reference) else reference
        if reference.isprintable() and (worker := await self._store.find(key)):
            return worker
        raise NotFound(f"there is no worker {reference[:200]!r}")

    async def logs(self, reference: str, cursor: str | None, limit: int) -> Page[WorkerLine]:
        worker_id = int((await self.get(reference)).id)
        if not cursor:
            return Page(await self._store.last_lines(worker_id, limit))
        rows = await self._store.lines_after(worker_id, id_cursor(cursor), limit + 1)
        return page_of(rows, limit, lambda line: line.id)

    async def current_runs(self, reference: str) -> Page[WorkerRun]:
        return Page(await self._store.current_runs(int((await self.get(reference)).id)))

    async def samples(self, reference: str | None, minutes: int) -> Page[WorkerSample]:
        worker_id = int((await self.get(reference)).id) if reference else None
        seconds = minutes * 60
        step = SAMPLE_INTERVAL * math.ceil(seconds / SAMPLE_INTERVAL / _MOST_POINTS)
        return Page(await self._store.samples(worker_id, seconds, step))
