"""Schedules, and the ledger of their ticks."""

from collections.abc import Iterator
from datetime import datetime
from typing import Unpack

import msgspec

from taskflow.domain.schedules import Backfill, Preview, Schedule, ScheduleStatus, Tick, TickOutcome
from taskflow.sdk.client.transport import Resource, segment
from taskflow.sdk.timing import Timing, schedule_of


class Schedules(Resource):
    """`job` is a name or an ID. A schedule is written as it is for `@app.job`."""

    def set(self, job: str, **timing: Unpack[Timing]) -> Schedule:
        """Replaces the whole definition. A paused schedule stays paused."""
        body = msgspec.to_builtins(schedule_of(**timing))
        return self._http.send("PUT", _path(job), Schedule, body)

    def get(self, job: str) -> Schedule:
        return self._http.get(_path(job), Schedule)

    def remove(self, job: str) -> None:
        self._http.delete(_path(job))

    def pause(self, job: str) -> Schedule:
        return self._http.post(f"{_path(job)}/pause", Schedule)

    def resume(self, job: str) -> Schedule:
        return self._http.post(f"{_path(job)}/resume", Schedule)

    def preview(
        self, *, after: datetime | None = None, count: int = 5, **timing: Unpack[Timing]
    ) -> Preview:
        body = msgspec.to_builtins(schedule_of(**timing)) | {"from": after, "count": count}
        return self._http.post("schedules/preview", Preview, msgspec.to_builtins(body))

    def backfill(
        self,
        job: str,
        since: datetime,
        until: datetime,
        *,
        dry_run: bool = False,
        rerun: bool = False,
    ) -> Backfill:
        """Both ends are included."""
        body = {"from": since, "to": until, "dryRun": dry_run, "rerun": rerun}
        return self._http.post(f"jobs/{segment(job)}/backfill", Backfill, msgspec.to_builtins(body))

    def ticks(
        self,
        job: str | None = None,
        *,
        outcome: TickOutcome | None = None,
        since: datetime | None = None,
        limit: int | None = None,
    ) -> Iterator[Tick]:
        """Newest first."""
        path = "ticks" if job is None else f"jobs/{segment(job)}/ticks"
        return self._http.items(path, Tick, limit, outcome=outcome, since=since)

    def list(self, *, status: ScheduleStatus | None = None) -> Iterator[Schedule]:
        return self._http.items("schedules", Schedule, None, status=status)


def _path(job: str) -> str:
    return f"jobs/{segment(job)}/schedule"
