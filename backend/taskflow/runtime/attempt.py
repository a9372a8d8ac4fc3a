"""An attempt while it runs in an executor."""

import asyncio
import math
import threading

from taskflow.domain.attempts import Ending
from taskflow.domain.jobs import Job, Policy
from taskflow.domain.logs import AttemptLog, Stream
from taskflow.domain.settlement import Claim
from taskflow.runtime.recorder import Recorder

_LOOP_THREAD = threading.main_thread().ident


class RunningAttempt:
    __slots__ = (
        *("_closed", "_log", "_recorder", "claim", "deadline", "job", "policy", "started"),
        *("stopped_at", "task", "verdict"),
    )
    task: asyncio.Task[None]

    def __init__(
        self, claim: Claim, job: Job, policy: Policy, started: float, recorder: Recorder
    ) -> None:
        self.claim = claim
        self.job = job
        self.policy = policy
        self.started = started
        self.deadline = started + policy.timeout_ms / 1000 if policy.timeout_ms else math.inf
        self.verdict: Ending | None = None
        """Set when it is stopped, and stands whatever the handler does then."""
        self.stopped_at = math.inf
        self._recorder = recorder
        self._log: AttemptLog | None = None
        self._closed = False

    def write(self, stream: Stream, text: str, level: str | None = None) -> None:
        if threading.get_ident() != _LOOP_THREAD:
            self.task.get_loop().call_soon_threadsafe(self.write, stream, text, level)
        elif not self._closed:
            if self._log is None:
                claim = self.claim
                self._log = AttemptLog(claim.run_id, claim.attempt, self._recorder.add_line)
            self._log.write(stream, text, level)

    def stop(self, verdict: Ending, now: float) -> None:
        if self.verdict is None:
            self.verdict = verdict
            self.stopped_at = now
            # A task that is cancelled before its first step never reaches its `except`.
            self.task.get_loop().call_soon(self.task.cancel)

    def close(self) -> None:
        self._closed = True
        if self._log:
            self._log.close()
