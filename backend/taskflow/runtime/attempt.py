"""An attempt while it runs in an executor."""

import asyncio
import math
import threading
from collections import deque
from collections.abc import Callable
from typing import Any

from taskflow.application.catalog import Plan
from taskflow.domain.attempts import Ending, Outcome
from taskflow.domain.logs import AttemptLog, Stream
from taskflow.domain.policies import Policy
from taskflow.domain.progress import Progress
from taskflow.domain.queues import Queue
from taskflow.domain.runs import parse_overrides
from taskflow.domain.settlement import Claim
from taskflow.runtime.recorder import Recorder

# For a handler that looks whether it must stop. A shutdown has to wait this out, so it is short.
WIND_UP = 3.0

_LOOP_THREAD = threading.main_thread().ident
# What other threads have written. The loop empties it before it writes or closes a log itself,
# so that lines keep their order and none is lost to an attempt that ends first.
_from_threads: deque[tuple["RunningAttempt", Stream, str, str | None]] = deque()


class RunningAttempt:
    __slots__ = (
        *("_closed", "_log", "_recorder", "claim", "deadline", "job", "plan", "policy"),
        *("started", "stopped_at", "task", "verdict"),
        *("_has_asked", "on_stop", "progress", "saved_progress"),
    )
    task: asyncio.Task[None]

    def __init__(
        self, claim: Claim, plan: Plan, policy: Policy, started: float, recorder: Recorder
    ) -> None:
        self.claim = claim
        self.plan = plan
        self.job = plan.job
        self.policy = policy
        self.started = started
        self.deadline = started + policy.timeout_ms / 1000 if policy.timeout_ms else math.inf
        self.verdict: Ending | None = None
        """Set when it is stopped, and stands whatever the handler does then."""
        self.stopped_at = math.inf
        """When force was, or will be, used."""
        self.on_stop: Callable[[], None] | None = None
        self.progress: Progress | None = None
        self.saved_progress: Progress | None = None
        self._has_asked = False
        self._recorder = recorder
        self._log: AttemptLog | None = None
        self._closed = False

    @property
    def config(self) -> dict[str, Any]:
        return parse_overrides(self.claim.overrides).config or self.job.config

    @property
    def queue(self) -> Queue | None:
        return self.plan.queues.get(self.claim.queue)

    @property
    def revision(self) -> int:
        return self.plan.revision

    async def room_in_log(self) -> None:
        await self._recorder.room()

    def write(self, stream: Stream, text: str, level: str | None = None) -> None:
        if threading.get_ident() != _LOOP_THREAD:
            _from_threads.append((self, stream, text, level))
            self.task.get_loop().call_soon_threadsafe(self._catch_up)
            return
        if _from_threads:
            self._catch_up()
        self._append(stream, text, level)

    def report(self, progress: Progress) -> None:
        self.progress = progress

    def must_stop(self) -> bool:
        self._has_asked = True
        return self.verdict is not None

    def stop(self, verdict: Ending, now: float) -> None:
        if self.verdict is None:
            self.verdict = verdict
            # A run that has another owner may already be running there.
            grace = WIND_UP if self._has_asked and verdict.outcome is not Outcome.LOST else 0
            self.stopped_at = now + grace
            if self.on_stop:
                self.on_stop()
            # A task that is cancelled before its first step never reaches its `except`.
            self.task.get_loop().call_later(grace, self.task.cancel)

    def close(self) -> None:
        if _from_threads:
            self._catch_up()
        self._closed = True
        if self._log:
            self._log.close()

    @staticmethod
    def _catch_up() -> None:
        for _ in range(len(_from_threads)):
            attempt, stream, text, level = _from_threads.popleft()
            attempt._append(stream, text, level)

    def _append(self, stream: Stream, text: str, level: str | None) -> None:
        if not self._closed:
            if self._log is None:
                claim = self.claim
                self._log = AttemptLog(claim.run_id, claim.attempt, self._recorder.add_line)
            self._log.write(stream, text, level)
