"""Runs claimed runs in a fixed number of slots, and stops them when they must stop."""

import asyncio
import contextlib
import contextvars
import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from time import monotonic

from taskflow.application.admission import Admission
from taskflow.application.catalog import Plan
from taskflow.application.ports.handlers import Handler
from taskflow.domain.attempts import Ending, ending_from, failure_from, timed_out
from taskflow.domain.settlement import Claim, decide
from taskflow.infrastructure.tracing import AttemptSpan, continue_trace
from taskflow.runtime.attempt import RunningAttempt
from taskflow.runtime.capture import current_attempt
from taskflow.runtime.children import ChildPool
from taskflow.runtime.recorder import Recorder

# How long stopped code may take over its clean-up before its executor is replaced.
STOP_GRACE = 3.0
_DEADLINE_RESOLUTION = 0.01


class Executor:
    def __init__(
        self,
        handlers: Mapping[str, Handler],
        slots: int,
        recorder: Recorder,
        children: ChildPool,
        admission: Admission,
    ) -> None:
        self.attempts: set[RunningAttempt] = set()
        self._handlers = handlers
        self._slots = slots
        self._recorder = recorder
        self._children = children
        self._admission = admission
        self._loop = asyncio.get_running_loop()
        self._slot_freed = asyncio.Event()
        # One timer, for the earliest deadline, in place of one for each run.
        self._timer: asyncio.TimerHandle | None = None
        self._timer_at = math.inf

    @property
    def free(self) -> int:
        return self._slots - len(self.attempts)

    @property
    def is_stuck(self) -> bool:
        """Whether some code goes on although it was stopped."""
        long_ago = monotonic() - STOP_GRACE
        return any(
            attempt.stopped_at < long_ago and not self._handlers[attempt.job.handler].trusted
            for attempt in self.attempts
        )

    @property
    def time_to_stop(self) -> float:
        """Once all were stopped: how long the last of them may still take."""
        now = monotonic()
        return (
            max((attempt.stopped_at for attempt in self.attempts), default=now) + STOP_GRACE - now
        )

    def start(self, claims: Sequence[Claim], plans: Mapping[int, Plan]) -> None:
        self._recorder.started(claims)
        now = monotonic()
        for claim in claims:
            plan = plans[claim.job_id]
            policy = plan.policy_for(claim.queue, claim.overrides)
            attempt = RunningAttempt(claim, plan, policy, now, self._recorder)
            attempt.task = self._loop.create_task(self._execute(attempt))
            self.attempts.add(attempt)
            if attempt.deadline < self._timer_at:
                self._set_timer(attempt.deadline)

    async def wait_for_slots(self, timeout: float, wanted: int = 1) -> bool:
        if self.free < wanted:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(timeout):
                    while self.free < wanted:
                        self._slot_freed.clear()
                        await self._slot_freed.wait()
        return self.free >= wanted

    async def wait_until_idle(self, timeout: float) -> bool:
        return await self.wait_for_slots(timeout, self._slots)

    def stop_all(self, verdict: Ending) -> None:
        for attempt in self.attempts:
            attempt.stop(verdict, monotonic())

    async def save_progress(self) -> None:
        news = {
            a: a.progress for a in self.attempts if a.progress and a.progress != a.saved_progress
        }
        if news:
            reports = {(a.claim.run_id, a.claim.attempt): new for a, new in news.items()}
            saved = await self._recorder.save_progress(reports)
            for attempt, progress in news.items():
                if attempt.claim.run_id in saved:
                    attempt.saved_progress = progress

    async def _execute(self, attempt: RunningAttempt) -> None:
        current_attempt.set(attempt)
        claim, job = attempt.claim, attempt.job
        span = None
        try:
            if claim.overrides and continue_trace(claim):
                span = AttemptSpan(claim, job.name)
                attempt.claim = span.claim
            handler = self._handlers[job.handler]
            if not handler.trusted and (claim.isolated or _wants_a_process(handler, job.isolation)):
                ending = await self._run_in_child(attempt)
            elif handler.is_async:
                if claim.slot is not None:
                    self._admission.started(claim, attempt.plan)
                ending = ending_from(await handler.call(attempt))
            else:
                began = partial(self._admission.started, claim, attempt.plan)
                ending = await _run_in_thread(handler, attempt, began)
        # `sys.exit` and a stray cancellation end the attempt, not the executor.
        except BaseException as error:
            ending = attempt.verdict or failure_from(error)
        attempt.close()
        duration = monotonic() - attempt.started
        settlement = decide(claim, attempt.verdict or ending, attempt.policy.retry, duration)
        self._recorder.add_settlement(settlement)
        self.attempts.remove(attempt)
        self._slot_freed.set()
        # The task's context points back at the attempt. Without the cycle, both go at once.
        current_attempt.set(None)
        if span:
            span.end(settlement.ending.outcome)

    async def _run_in_child(self, attempt: RunningAttempt) -> Ending:
        # Starting a process is not the handler's time.
        allowed, attempt.deadline = attempt.deadline - attempt.started, math.inf
        child = await self._children.acquire()
        attempt.deadline = monotonic() + allowed
        if attempt.deadline < self._timer_at:
            self._set_timer(attempt.deadline)
        began = partial(self._admission.started, attempt.claim, attempt.plan)
        attempt.on_stop = child.warn
        return await self._children.run(child, attempt, self._recorder.room, began)

    def _set_timer(self, at: float) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer_at = at
        delay = max(at - monotonic(), _DEADLINE_RESOLUTION)
        self._timer = self._loop.call_later(delay, self._time_out, context=contextvars.Context())

    def _time_out(self) -> None:
        now = monotonic()
        self._timer_at = earliest = math.inf
        for attempt in self.attempts:
            if attempt.deadline <= now:
                attempt.stop(timed_out(attempt.policy.timeout_ms or 0), now)
            else:
                earliest = min(earliest, attempt.deadline)
        if earliest < math.inf:
            self._set_timer(earliest)


def _wants_a_process(handler: Handler, isolation: str | None) -> bool:
    return isolation == "process" if isolation else not handler.is_async


async def _run_in_thread(
    handler: Handler, attempt: RunningAttempt, began: Callable[[], None]
) -> Ending:
    def call() -> Ending:
        if attempt.claim.slot is not None:
            attempt.task.get_loop().call_soon_threadsafe(began)
        try:
            return ending_from(handler.call(attempt))
        except BaseException as error:
            return failure_from(error)

    thread = asyncio.ensure_future(asyncio.to_thread(call))
    # A thread cannot be stopped. It keeps its slot, and past the grace its executor is replaced.
    with contextlib.suppress(asyncio.CancelledError):
        await asyncio.shield(thread)
    return await thread
