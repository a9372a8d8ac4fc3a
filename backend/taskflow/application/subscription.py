"""One subscriber's rooms, and the events that wait for it. Its size and its rate are bounded."""

import asyncio
import contextlib
import time
from collections import OrderedDict
from typing import NamedTuple

from taskflow.application.ports.events import Bulletin, RunChange
from taskflow.domain.errors import InvalidInput, TaskFlowError
from taskflow.domain.events import (
    EVERYTHING,
    MAX_ROOMS,
    Event,
    JobRemoved,
    JobUpdated,
    Notice,
    Resync,
    RunLogged,
    RunProgressed,
    RunUpdated,
    checked_room,
    room_of,
)
from taskflow.domain.runs import FINISHED, RunStatus
from taskflow.domain.users import Actor

MAX_WAITING = 1000
# Updates of runs that were not asked for by ID. Nobody can read more, and each costs the server.
BURST = 300
PER_SECOND = 100
# A resync makes its subscriber read everything again.
_RESYNC_INTERVAL = 1.0
_REMEMBERED_RUNS = 1000

_STAGES = {
    RunStatus.RUNNING: 0,
    RunStatus.DELAYED: 1,
    RunStatus.RETRYING: 1,
    RunStatus.WAITING: 2,
    RunStatus.QUEUED: 3,
    **dict.fromkeys(FINISHED, 4),
}


class Phase(NamedTuple):
    """Orders the changes of a run without a clock. Only reopening it goes back."""

    attempt: int
    stage: int


def phase_of(change: RunChange) -> Phase:
    return Phase(change.attempt, _STAGES[change.status])


class Subscription:
    def __init__(self, actor: Actor) -> None:
        self.actor = actor
        self._rooms: set[str] = set()
        self._runs: set[int] = set()
        self._waiting: list[Event] = []
        self._phases: OrderedDict[int, Phase] = OrderedDict()
        self._allowance = float(BURST)
        self._refilled_at = time.monotonic()
        self._has_missed = False
        self._next_resync = 0.0
        self._ending: TaskFlowError | None = None
        self._stirred = asyncio.Event()

    def join(self, room: str) -> None:
        """Through `Feed.join`, which checks that a run's room is open to the actor."""
        room = checked_room(room)
        if room.startswith("job:"):
            self.actor.check_reaches(room.removeprefix("job:"))
        if room not in self._rooms and len(self._rooms) >= MAX_ROOMS:
            raise InvalidInput("room", f"one connection may be in at most {MAX_ROOMS} rooms")
        self._move_to(self._rooms | {room})

    def leave(self, room: str) -> None:
        self._move_to(self._rooms - {checked_room(room)})

    async def take(self, timeout: float) -> list[Event]:
        """The events that wait, or none after the timeout. Raises whatever ended it."""
        deadline = time.monotonic() + timeout
        while self._ending is None:
            now = time.monotonic()
            if self._has_missed and now >= self._next_resync:
                self._has_missed, self._next_resync = False, now + _RESYNC_INTERVAL
                self._waiting.append(Resync())
            if self._waiting or now >= deadline:
                events, self._waiting = self._waiting, []
                return events
            self._stirred.clear()
            wake_at = min(deadline, self._next_resync) if self._has_missed else deadline
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(wake_at - now):
                    await self._stirred.wait()
        raise self._ending

    def offer(self, bulletin: Bulletin) -> None:
        now = time.monotonic()
        self._allowance = min(BURST, self._allowance + (now - self._refilled_at) * PER_SECOND)
        self._refilled_at = now
        self._has_missed |= bulletin.follows_gap
        for notice in bulletin.notices:
            is_wanted = EVERYTHING in self._rooms or room_of(notice) in self._rooms
            if is_wanted and self._may_hear(notice):
                self._waiting.append(notice)
        for run_id in self._runs:
            if last_line := bulletin.logs.get(run_id):
                self._waiting.append(RunLogged(str(run_id), *last_line))
            if reported := bulletin.progress.get(run_id):
                self._waiting.append(RunProgressed(str(run_id), reported))
        for change in bulletin.runs:
            if self.actor.reaches(change.job_id):
                self._offer_change(change)
        if len(self._waiting) > MAX_WAITING:
            self._shed()
        if self._waiting or self._has_missed:
            self._stirred.set()

    def end(self, reason: TaskFlowError) -> None:
        self._ending = self._ending or reason
        self._stirred.set()

    def _may_hear(self, notice: Notice) -> bool:
        if isinstance(notice, JobUpdated | JobRemoved):
            return self.actor.reaches(notice.id)
        return self.actor.job_ids is None

    def _move_to(self, rooms: set[str]) -> None:
        self._rooms = rooms
        self._runs = {int(room.removeprefix("run:")) for room in rooms if room.startswith("run:")}

    def _offer_change(self, change: RunChange) -> None:
        chosen: list[int] = []
        if not self._rooms.isdisjoint(
            (EVERYTHING, f"job:{change.job_id}", f"queue:{change.queue}")
        ):
            chosen += change.ids[: int(self._allowance)]
            self._allowance -= len(chosen)
            self._has_missed |= len(chosen) < len(change.ids)
        if self._runs:
            chosen += self._runs.intersection(change.ids).difference(chosen)
        for run_id in chosen:
            if self._advance(run_id, change):
                update = RunUpdated(str(run_id), str(change.job_id), change.queue, change.status)
                self._waiting.append(update)

    def _advance(self, run_id: int, change: RunChange) -> bool:
        """Processes race, so a run's `queued` may arrive after its `succeeded`."""
        new, last = phase_of(change), self._phases.get(run_id)
        if last and (new.attempt < last.attempt if change.is_reopening else new <= last):
            return False
        self._phases[run_id] = new
        self._phases.move_to_end(run_id)
        if len(self._phases) > _REMEMBERED_RUNS:
            self._phases.popitem(last=False)
        return True

    def _shed(self) -> None:
        """Keep only the latest status of each run that was asked for by ID."""
        updates = {int(event.id): event for event in self._waiting if isinstance(event, RunUpdated)}
        self._waiting = [update for run_id, update in updates.items() if run_id in self._runs]
        self._has_missed = True
