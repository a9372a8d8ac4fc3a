"""Runs."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from typing import Any, TypedDict, Unpack

import msgspec

from taskflow.domain.documents import without_nones
from taskflow.domain.durations import Duration
from taskflow.domain.logs import LogLine
from taskflow.domain.payloads import encode_payload
from taskflow.domain.progress import Progress
from taskflow.domain.reasons import Why
from taskflow.domain.runs import FINISHED, Affected, Run, RunResult, RunSummary
from taskflow.sdk.client.transport import Resource, segment
from taskflow.sdk.client.waiting import long_polls

_FOLLOW_MS = 150


class Filter(TypedDict, total=False):
    job: str | None
    queue: str | None
    status: str | None
    """It may name several, with commas."""
    since: datetime | None
    until: datetime | None
    key: str | None
    """The idempotency key that they were enqueued with."""


class Runs(Resource):
    def get(self, run: str) -> Run:
        return self._http.get(f"runs/{segment(run)}", Run)

    def why(self, run: str) -> Why:
        """Everything that holds it, each with what would free it."""
        return self._http.get(f"runs/{segment(run)}/why", Why)

    def wait(self, run: str, timeout: Duration | None = None) -> RunResult:
        """Until it has finished, however that went. Raises `TimeoutError` after `timeout`."""
        for wait_ms in long_polls(timeout):
            result = self._result(run, wait_ms)
            if result.status in FINISHED:
                return result
        raise TimeoutError(f"run {run} is still {result.status}")

    def logs(
        self,
        run: str,
        *,
        follow: bool = False,
        on_progress: Callable[[Progress | None], None] | None = None,
    ) -> Iterator[LogLine]:
        """With `follow`, it goes on until the run has finished, and tells its progress."""
        cursor = None
        while True:
            # Asked first: once a run has finished, all of its log is there.
            state = self._result(run, _FOLLOW_MS) if follow else None
            for line in self._http.items(f"runs/{segment(run)}/logs", LogLine, None, cursor=cursor):
                cursor = f"{line.attempt}-{line.line}"
                yield line
            if state is None or state.status in FINISHED:
                return
            if on_progress:
                on_progress(state.progress)

    def download_log(self, run: str) -> Iterator[bytes]:
        """The whole log as a text file, in pieces."""
        return self._http.download(f"runs/{segment(run)}/logs.txt")

    def export(self, **where: Unpack[Filter]) -> Iterator[bytes]:
        """Every run that matches as a CSV file, in pieces: `file.writelines(runs.export())`."""
        return self._http.download("runs.csv", **where)

    def cancel(self, run: str) -> Run:
        return self._http.post(f"runs/{segment(run)}/cancel", Run)

    def retry(self, run: str, payload: Any = msgspec.UNSET) -> Run:
        body = {} if payload is msgspec.UNSET else {"payload": msgspec.Raw(encode_payload(payload))}
        return self._http.post(f"runs/{segment(run)}/retry", Run, body)

    def cancel_matching(self, ids: Sequence[str] | None = None, **where: Unpack[Filter]) -> int:
        """Cancel the unfinished runs that match every part. Returns how many."""
        return self._act("cancel", ids, where)

    def retry_matching(self, ids: Sequence[str] | None = None, **where: Unpack[Filter]) -> int:
        """Reopen the finished runs that match every part. Returns how many."""
        return self._act("retry", ids, where)

    def list(self, *, limit: int | None = None, **where: Unpack[Filter]) -> Iterator[RunSummary]:
        """Newest first."""
        return self._http.items("runs", RunSummary, limit, **where)

    def _act(self, action: str, ids: Sequence[str] | None, where: Filter) -> int:
        statuses = status.split(",") if (status := where.get("status")) else None
        selection = without_nones({**where, "ids": ids, "status": statuses})
        return self._http.post(f"runs/{action}", Affected, selection).count

    def _result(self, run: str, wait_ms: int) -> RunResult:
        return self._http.get(f"runs/{segment(run)}/result", RunResult, waitMs=wait_ms)
