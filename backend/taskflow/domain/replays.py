"""A replay sends a group of dead letters back: a canary first, then the rest, with a brake."""

import math
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Annotated, NamedTuple

import msgspec
from msgspec import Meta

from taskflow.domain.attempts import Report
from taskflow.domain.dead_letters import signature_of
from taskflow.domain.documents import Document, View
from taskflow.domain.limits import Rate
from taskflow.domain.runs import FINISHED, RunStatus

# Another error may be that run's own. This many in a row are not.
MOST_FAILURES_IN_A_ROW = 10
# How late a pass may be and still keep up the rate. Time lost beyond it is never made up.
_CATCH_UP = timedelta(milliseconds=100)
# How much of the rate may be sent and not yet started, which is what returning workers find.
_LEAD = timedelta(milliseconds=250)


class ReplayStatus(StrEnum):
    CANARY = "canary"
    RUNNING = "running"
    FINISHED = "finished"
    HALTED = "halted"
    STOPPED = "stopped"


ACTIVE = (ReplayStatus.CANARY, ReplayStatus.RUNNING)


class ReplayRequest(Document):
    canary: Annotated[int, Meta(ge=0, le=1000)] = 10
    """How many must succeed before the rest follow."""
    rate: Rate = Rate(10, 1000)
    max_in_flight: Annotated[int, Meta(ge=1, le=1000)] = 20
    """The most runs that are sent and unfinished at once."""


class Replay(View, kw_only=True):
    id: str
    group: str
    job_id: str
    job: str
    pattern: str
    status: ReplayStatus
    reason: str | None = None
    """Why it was halted, or who stopped it."""
    canary: int
    rate: Rate
    max_in_flight: int
    total: int
    """The size of the group at the start. Later dead letters are left alone."""
    in_flight: int = 0
    succeeded: int = 0
    failed: int = 0
    skipped: int = 0
    """Purged or retried by someone else meanwhile, or kept back by a unique key."""
    created_by: str
    created_at: datetime
    finished_at: datetime | None = None


class Sighting(NamedTuple):
    """A run that a replay has sent, as it is now."""

    status: RunStatus
    attempt: int
    failures: Sequence[Report]
    """Of its attempts since it was sent."""


class Progress(msgspec.Struct):
    """A replay and its place. Whoever holds its lock moves it on."""

    replay: Replay
    now: datetime
    sends_at: datetime
    last_run_id: int
    failures_in_a_row: int
    sent: dict[int, int]
    """The runs in flight, each with the number of the attempt that had dead-lettered it."""

    @property
    def is_active(self) -> bool:
        return self.replay.status in ACTIVE

    def observe(self, sightings: Mapping[int, Sighting]) -> None:
        replay = self.replay
        for run_id, attempt in list(self.sent.items()):
            seen = sightings.get(run_id)
            if seen is None or (seen.status, seen.attempt) == (RunStatus.DEAD_LETTERED, attempt):
                replay.skipped += 1
                del self.sent[run_id]
                continue
            if any(self._is_the_error(report) for report in seen.failures):
                self.end(ReplayStatus.HALTED, f"the error came back in run {run_id}")
            if seen.status in FINISHED:
                self._count(run_id, seen.status)
                del self.sent[run_id]
        if replay.status is ReplayStatus.CANARY and replay.succeeded >= replay.canary:
            replay.status = ReplayStatus.RUNNING

    def room(self, sightings: Mapping[int, Sighting]) -> int:
        """How many more may be sent now."""
        replay = self.replay
        unstarted = sum(sightings[run].attempt == attempt for run, attempt in self.sent.items())
        lead = math.ceil(_LEAD / self._spacing) - unstarted
        if lead <= 0:
            # The next one is spaced from when these start, however long that takes.
            self.sends_at = max(self.sends_at, self.now + self._spacing)
        self.sends_at = max(self.sends_at, self.now - _CATCH_UP)
        most = replay.max_in_flight
        if replay.status is ReplayStatus.CANARY:
            most = min(most, replay.canary - replay.succeeded)
        due = (self.now - self.sends_at) // self._spacing + 1
        return max(0, min(due, lead, most - len(self.sent)))

    def send(self, letters: Mapping[int, int]) -> None:
        self.sent.update(letters)
        self.last_run_id = max(letters)
        self.sends_at += self._spacing * len(letters)

    def finish(self) -> None:
        replay = self.replay
        replay.skipped = max(replay.skipped, replay.total - replay.succeeded - replay.failed)
        self.end(ReplayStatus.FINISHED)

    def end(self, status: ReplayStatus, reason: str | None = None) -> None:
        """The first ending stands."""
        if self.is_active:
            self.replay.status, self.replay.reason = status, reason
            self.replay.finished_at = self.now

    @property
    def _spacing(self) -> timedelta:
        rate = self.replay.rate
        return max(timedelta(milliseconds=rate.per_ms / rate.count), timedelta.resolution)

    def _is_the_error(self, report: Report) -> bool:
        return signature_of(report).fingerprint(int(self.replay.job_id)) == self.replay.group

    def _count(self, run_id: int, status: RunStatus) -> None:
        if status is RunStatus.SUCCEEDED:
            self.replay.succeeded += 1
            self.failures_in_a_row = 0
            return
        self.replay.failed += 1
        self.failures_in_a_row += 1
        if self.replay.status is ReplayStatus.CANARY:
            how = "was cancelled" if status is RunStatus.CANCELLED else "failed with another error"
            self.end(ReplayStatus.HALTED, f"run {run_id} of the canary {how}")
        elif self.failures_in_a_row >= MOST_FAILURES_IN_A_ROW:
            reason = f"{MOST_FAILURES_IN_A_ROW} runs in a row did not succeed; the last is {run_id}"
            self.end(ReplayStatus.HALTED, reason)
