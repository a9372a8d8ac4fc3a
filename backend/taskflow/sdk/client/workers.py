"""Workers."""

import time
from collections.abc import Iterator

from taskflow.domain.documents import Page
from taskflow.domain.workers import LIVE, Worker, WorkerLine, WorkerRun, WorkerSample
from taskflow.sdk.client.transport import Resource, segment

_FOLLOW_PAUSE = 0.5


class Workers(Resource):
    def get(self, worker: str) -> Worker:
        return self._http.get(f"workers/{segment(worker)}", Worker)

    def logs(self, worker: str, *, last: int = 100, follow: bool = False) -> Iterator[WorkerLine]:
        """The end of its own log. With `follow`, it goes on until the worker has gone."""
        path = f"workers/{segment(worker)}/logs"
        lines = self._http.get(path, Page[WorkerLine], limit=last).items
        yield from lines
        cursor = lines[-1].id if lines else None
        while follow:
            time.sleep(_FOLLOW_PAUSE)
            follow = self.get(worker).status in LIVE
            for line in self._http.items(path, WorkerLine, None, cursor=cursor):
                cursor = line.id
                yield line

    def runs(self, worker: str) -> Iterator[WorkerRun]:
        """What it is executing now."""
        return iter(self._http.get(f"workers/{segment(worker)}/runs", Page[WorkerRun]).items)

    def samples(self, worker: str | None = None, *, minutes: int = 60) -> Iterator[WorkerSample]:
        """CPU and memory over time, of one worker or of every live one."""
        page = self._http.get("worker-samples", Page[WorkerSample], worker=worker, minutes=minutes)
        return iter(page.items)

    def list(self) -> Iterator[Worker]:
        return self._http.items("workers", Worker, None)
