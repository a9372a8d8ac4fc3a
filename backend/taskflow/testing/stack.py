"""A test's own database, and a real worker that starts when the test drains it."""

import asyncio
import contextlib
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from taskflow.domain.durations import Duration, to_ms
from taskflow.domain.errors import RunFailed, StartupError
from taskflow.domain.runs import UNFINISHED, RunFilter, RunStatus, RunSummary
from taskflow.domain.users import LOCAL_ADMIN
from taskflow.infrastructure.postgres.scratch import bring_forward
from taskflow.sdk.app import App
from taskflow.sdk.link import Link
from taskflow.settings import PREFIX, Settings

_WORKER = [sys.executable, "-c", "from taskflow.cli.main import main; main()", "worker"]
_POLL = 0.02
_MOST_RUNS = 100_000
_STOP_LIMIT = 20


class Stack:
    def __init__(self, app: App, reference: str, settings: Settings, folder: Path) -> None:
        """The worker imports the app by its `reference`, from `folder`."""
        if app._link.settings:
            raise StartupError(
                "this App has settings of its own, so its handlers would enqueue outside the "
                "test's database: create it as App(), which reads the environment"
            )
        self.database_url = settings.database_url or ""
        self.environment = {
            f"{PREFIX}HOME": str(settings.home),
            f"{PREFIX}DATABASE_URL": self.database_url,
            f"{PREFIX}REDIS_URL": settings.redis_url or "",
            f"{PREFIX}APP": reference,
        }
        """Points another process at this stack."""
        self._app = app
        self._folder = folder
        self._link = Link(settings)
        self._log = settings.home / "worker.log"
        self._worker: subprocess.Popen[bytes] | None = None
        self._known_dead: set[tuple[str, int]] = set()

    @contextlib.contextmanager
    def serving(self) -> Iterator["Stack"]:
        """Meanwhile the app enqueues here."""
        own = self._app._link
        try:
            with own.diverted(self._link.services):
                own.run_sync(self._declare())
                yield self
        finally:
            self._stop_worker()
            own.run_sync(self._link.close())

    @property
    def worker_output(self) -> str:
        return self._log.read_text(errors="replace") if self._worker else ""

    def start_worker(self) -> None:
        """`drain` does this. It gets the environment and the import path as they are now."""
        if self._worker is None:
            path = {"PYTHONPATH": os.pathsep.join(sys.path)}
            with self._log.open("wb") as output:
                self._worker = subprocess.Popen(
                    _WORKER,
                    env=os.environ | path | self.environment,
                    cwd=self._folder,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                )

    async def drain(
        self, timeout: Duration = 30, *, delayed: bool = False, allow_failures: bool = False
    ) -> list[RunSummary]:
        """Work until no run is left, and return all of the test's runs, oldest first.

        Retries do not wait. Delayed and snoozed runs are left, or with `delayed` run at once.
        """
        services = await self._link.services()
        deadline = time.monotonic() + to_ms(timeout, "timeout") / 1000
        hurried = [RunStatus.RETRYING, RunStatus.DELAYED] if delayed else [RunStatus.RETRYING]
        awaited = tuple(s for s in UNFINISHED if delayed or s is not RunStatus.DELAYED)
        self.start_worker()
        while left := await services.reader.page(RunFilter(statuses=awaited), None, 10):
            if self._worker and self._worker.poll() is not None:
                raise StartupError(f"the worker has exited:\n{self.worker_output}")
            if time.monotonic() > deadline:
                listed = ", ".join(f"run {run.id} of {run.job} is {run.status}" for run in left)
                raise TimeoutError(f"not drained in time: {listed}")
            if await bring_forward(services.database, hurried):
                services.dispatcher.wake_relay()
            await asyncio.sleep(_POLL)
        runs = (await services.reader.page(RunFilter(), None, _MOST_RUNS))[::-1]
        dead = {(r.id, r.attempt): r for r in runs if r.status is RunStatus.DEAD_LETTERED}
        new = [run for key, run in dead.items() if key not in self._known_dead]
        self._known_dead.update(dead)
        if new and not allow_failures:
            failure = RunFailed(new[0].id, new[0].status, new[0].error)
            last = (await services.runs.get(new[0].id)).attempts[-1]
            failure.add_note(last.traceback or f"It is a run of {new[0].job}.")
            raise failure
        return runs

    def drain_sync(
        self, timeout: Duration = 30, *, delayed: bool = False, allow_failures: bool = False
    ) -> list[RunSummary]:
        draining = self.drain(timeout, delayed=delayed, allow_failures=allow_failures)
        return self._app._link.run_sync(draining)

    async def _declare(self) -> None:
        """Without their schedules, or a test's outcome would depend on the time of day."""
        services = await self._link.services()
        declared = [job.definition for job in self._app.jobs.values()]
        await services.declarations.apply(declared)
        for job in declared:
            if job.schedule:
                await services.schedules.remove(LOCAL_ADMIN, job.name)

    def _stop_worker(self) -> None:
        if self._worker:
            # The app's shutdown hooks still run, but nothing waits for its runs.
            is_ready = "the worker is ready" in self.worker_output
            self._worker.send_signal(signal.SIGQUIT if is_ready else signal.SIGTERM)
            try:
                self._worker.wait(_STOP_LIMIT)
            except subprocess.TimeoutExpired:
                self._worker.kill()
                self._worker.wait()
