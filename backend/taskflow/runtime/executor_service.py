"""The life of an executor process: declare the app's jobs, work, drain."""

import contextlib
from collections.abc import Callable, Sequence

from taskflow.application.declarations import Declarations
from taskflow.application.patience import patiently
from taskflow.application.ports.workers import ExecutorStore
from taskflow.application.timings import FLUSH_INTERVAL, Timings
from taskflow.domain.attempts import Outcome, ended
from taskflow.domain.errors import Unavailable
from taskflow.domain.jobs import Declaration
from taskflow.infrastructure.garbage import end_start_up
from taskflow.runtime.children import ChildPool
from taskflow.runtime.executor import Executor
from taskflow.runtime.intake import Intake
from taskflow.runtime.loops import Loop, running, stalled_loops
from taskflow.runtime.ownership import WATCH_INTERVAL, Ownership
from taskflow.runtime.recorder import Recorder
from taskflow.runtime.reports import PULSE_INTERVAL, Message, Pulse, Ready
from taskflow.runtime.shutdown import Shutdown


class ExecutorService:
    def __init__(
        self,
        executor: Executor,
        intake: Intake,
        ownership: Ownership,
        recorder: Recorder,
        timings: Timings,
        children: ChildPool,
        executors: ExecutorStore,
        declarations: Declarations,
        declared: Sequence[Declaration],
    ) -> None:
        self._executor = executor
        self._intake = intake
        self._ownership = ownership
        self._recorder = recorder
        self._timings = timings
        self._children = children
        self._executors = executors
        self._declarations = declarations
        self._unapplied = declared

    async def run(
        self, ready: Ready, report: Callable[[Message], None], shutdown: Shutdown, drain_time: float
    ) -> None:
        async def pulse() -> None:
            if self._executor.is_stuck:
                await self._recorder.caught_up()  # Or finished work would go down with it.
            report(Pulse(len(self._executor.attempts), self._executor.is_stuck, stalled_loops()))

        await patiently(self._ownership.enlist)
        await patiently(self._declare)
        await patiently(self._ownership.warm_up)
        end_start_up(runs_handlers=True)
        report(ready)
        loops = [
            *self._intake.loops(),
            Loop("pulse", pulse, PULSE_INTERVAL),
            Loop("ownership", self._watch, WATCH_INTERVAL),
            Loop("idle children", self._children.retire_idle, 10),
            Loop("timings", self._timings.flush, FLUSH_INTERVAL),
        ]
        async with running(loops):
            async with running([Loop("declarations", self._declare, 2)]):
                await shutdown.asked.wait()
            await self._intake.close()
            await shutdown.within(drain_time, self._drain())
            self._executor.stop_all(ended(Outcome.INTERRUPTED, "its worker shut down"))
            await self._executor.wait_until_idle(self._executor.time_to_stop)
            await self._children.retire_idle(older_than=0)
            # If Postgres stays away, the supervisor ends the wait and the runs are recovered.
            await self._recorder.caught_up()
        with contextlib.suppress(Unavailable):
            await self._timings.flush()

    async def _watch(self) -> None:
        await self._ownership.watch()
        await self._executor.save_progress()

    async def _declare(self) -> None:
        if self._unapplied:
            self._unapplied = await self._declarations.apply(self._unapplied)

    async def _drain(self) -> None:
        with contextlib.suppress(Unavailable):
            await self._executors.withdraw_declarations(self._ownership.executor_id)
        while not await self._executor.wait_until_idle(60):
            pass
