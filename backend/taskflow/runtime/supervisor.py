"""Keeps a worker's lease and its executors alive. It runs no handler code, so nothing blocks it."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Awaitable, Callable

from taskflow.application.events import Events
from taskflow.application.patience import patiently
from taskflow.application.ports.workers import SAMPLE_INTERVAL, WorkerStore
from taskflow.application.recovery import Recovery
from taskflow.domain.errors import StartupError, Unavailable
from taskflow.domain.events import WorkerHeartbeat
from taskflow.domain.workers import WorkerProfile, WorkerStatus
from taskflow.infrastructure.health_reports import REPORT_INTERVAL, HealthFile
from taskflow.runtime.executor_process import ExecutorProcess
from taskflow.runtime.loops import Loop, running, stalled_loops
from taskflow.runtime.reports import PULSE_INTERVAL, Ready
from taskflow.runtime.sampler import Sampler
from taskflow.runtime.shutdown import Shutdown
from taskflow.runtime.worker_log import WorkerLog

log = logging.getLogger(__name__)

HEARTBEATS_PER_LEASE = 5
# In missed pulses. With no run to save or stop there is no hurry, and it may only be starved.
_SILENT_AFTER = 3
_SILENT_FOR_NOTHING_AFTER = 10
# After its drain an executor still has to stop its runs and record that.
_EXIT_GRACE = 8.0
_RECOVERY_GRACE = 4.0
_REST_AFTER_FAILED_START = 2.0


class Supervisor:
    def __init__(
        self,
        profile: WorkerProfile,
        leases: WorkerStore,
        recovery: Recovery,
        worker_log: WorkerLog,
        sampler: Sampler,
        spawn: Callable[[int], Awaitable[ExecutorProcess]],
        processes: int,
        drain_time: float,
        events: Events,
        health: HealthFile,
    ) -> None:
        self._health = health
        self._events = events
        self._profile = profile
        self._leases = leases
        self._recovery = recovery
        self._log = worker_log
        self._sampler = sampler
        self._spawn = spawn
        self._wanted = processes
        self._drain_time = drain_time
        self._worker_id = 0
        self._status: WorkerStatus = "online"
        self._executors: dict[ExecutorProcess, asyncio.Task[None]] = {}
        self._refusal: str | None = None
        self._heartbeat = Loop(
            "heartbeat", self._beat, profile.lease_ms / 1000 / HEARTBEATS_PER_LEASE, watched=True
        )
        self._staffing = Loop("executors", self._replace_executors, 60)
        self._reporting = Loop("health", self._report_health, REPORT_INTERVAL)

    @contextlib.asynccontextmanager
    async def working(self, shutdown: Shutdown, *, lenient: bool) -> AsyncIterator[Ready | None]:
        """An app that does not load stops the start, unless lenient: then a reload may fix it."""
        self._worker_id = await self._leases.register(self._profile)
        watchdog = Loop("watchdog", self._kill_unresponsive, PULSE_INTERVAL)
        async with contextlib.AsyncExitStack() as stack:
            stack.callback(self._health.remove)
            await stack.enter_async_context(self._log.kept(self._worker_id))
            stack.push_async_callback(self._sign_off)
            await stack.enter_async_context(running([self._heartbeat, watchdog]))
            await stack.enter_async_context(running([self._reporting]))
            stack.push_async_callback(self._drain, shutdown)
            ready = await shutdown.unless_asked(self._start_executors())
            if self._refusal and not lenient:
                raise StartupError(self._refusal)
            if self._refusal:
                log.error("the app does not load", extra={"cause": self._refusal})
            await self._beat()
            await self._report_health()
            sampling = Loop("samples", self._sample, SAMPLE_INTERVAL)
            await stack.enter_async_context(running([self._staffing, sampling]))
            yield ready

    def reload(self) -> None:
        """Replace the executors. The old ones finish what they are running."""
        self._refusal = None
        for executor in self._executors:
            self._retire(executor)
        self._staffing.wake()

    async def _start_executors(self) -> Ready | None:
        active = sum(not executor.is_retiring for executor in self._executors)
        started = []
        for _ in range(self._wanted - active):
            started.append(executor := await self._spawn(self._worker_id))
            executor.on_logged = self._log.add
            self._executors[executor] = asyncio.create_task(self._see_out(executor))
        for executor in started:
            await executor.spoke.wait()
            if executor.ready is None and not executor.is_retiring:
                self._refusal = executor.refusal or f"an executor {await executor.wait()} at start"
                return None
        self._refusal = None
        return started[0].ready if started else None

    async def _replace_executors(self) -> float | None:
        earlier = self._refusal
        if await self._start_executors():
            self._heartbeat.wake()
        self._reporting.wake()
        if self._refusal is None:
            return None
        if self._refusal != earlier:
            log.error("the app does not load", extra={"cause": self._refusal})
        await asyncio.sleep(_REST_AFTER_FAILED_START)
        return 0

    async def _see_out(self, executor: ExecutorProcess) -> None:
        cause = f"its executor {await executor.wait()}"
        if executor.ready and not executor.is_retiring:
            log.warning("replacing an executor", extra={"cause": cause})
        executor.is_retiring = True
        executor.running = 0
        self._staffing.wake()
        await patiently(
            lambda: self._recovery.recover_process(self._worker_id, executor.pid, cause)
        )
        del self._executors[executor]

    def _retire(self, executor: ExecutorProcess, *, hurry: bool = False) -> None:
        executor.retire(hurry=hurry)
        allowed = _EXIT_GRACE if hurry else self._drain_time + _EXIT_GRACE
        asyncio.get_running_loop().call_later(allowed, executor.kill, "did not stop in time")

    async def _drain(self, shutdown: Shutdown) -> None:
        self._status = "draining"
        self._heartbeat.wake()
        for executor in self._executors:
            self._retire(executor)
        if busy := sum(executor.running for executor in self._executors):
            log.info("waiting for runs to finish; Ctrl-C interrupts them", extra={"runs": busy})
        await shutdown.within(self._drain_time, self._all_exited())
        for executor in self._executors:
            self._retire(executor, hurry=True)
        await self._all_exited(_EXIT_GRACE + 2)
        # With Postgres away, what is left is recovered by whoever sees the lease run out.
        if self._executors:
            await asyncio.wait(list(self._executors.values()), timeout=_RECOVERY_GRACE)
        for task in self._executors.values():
            task.cancel()

    async def _all_exited(self, timeout: float | None = None) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                for executor in list(self._executors):
                    await executor.exited.wait()

    async def _sign_off(self) -> None:
        # With runs unrecovered it keeps its lease, so that the lease runs out.
        if not self._executors:
            self._status = "stopped"
            with contextlib.suppress(Unavailable):
                await self._beat()

    async def _beat(self) -> None:
        handlers = {name for e in self._executors if e.ready for name in e.ready.handlers}
        busy = sum(executor.running for executor in self._executors)
        await self._leases.heartbeat(self._worker_id, self._status, sorted(handlers), busy)
        self._events.announce(
            WorkerHeartbeat(str(self._worker_id), self._profile.name, self._status, busy)
        )

    async def _report_health(self) -> None:
        """A worker that drains is healthy: killing it would only interrupt its runs."""
        active = [e for e in self._executors if e.ready and not e.is_retiring]
        stalled = {*stalled_loops(), *(name for executor in active for name in executor.stalled)}
        problems = [f"its loop {name!r} makes no progress" for name in sorted(stalled)]
        if self._refusal:
            problems.append(f"the app does not load: {self._refusal}")
        elif not active and self._status == "online":
            problems.append("no executor is ready")
        self._health.write(problems)

    async def _sample(self) -> float:
        pids = [executor.pid for executor in self._executors]
        return await self._sampler.sample(self._worker_id, pids)

    async def _kill_unresponsive(self) -> None:
        """A handler may block its executor for as long as it likes, but not past a deadline."""
        watched = [executor for executor in self._executors if executor.ready]
        for executor in watched:
            executor.missed_pulses += 1
        for executor in watched:
            if executor.missed_pulses > _SILENT_AFTER:
                await self._judge_silence(executor)

    async def _judge_silence(self, executor: ExecutorProcess) -> None:
        runs, is_overdue = await self._recovery.workload(self._worker_id, executor.pid)
        missed = executor.missed_pulses  # It may have spoken meanwhile.
        if is_overdue and missed > _SILENT_AFTER:
            executor.kill("was killed, since a handler blocked it past a deadline")
        elif not runs and not executor.is_retiring and missed > _SILENT_FOR_NOTHING_AFTER:
            executor.kill("was killed, since it was blocked by code that belongs to no run")
