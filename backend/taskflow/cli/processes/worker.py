"""A worker: a supervisor, its executors, and a share of the background work."""

import contextlib
import logging
import os
from collections.abc import AsyncIterator, Callable
from pathlib import Path

import uvloop

from taskflow.bootstrap.background import background_loops
from taskflow.bootstrap.services import Services
from taskflow.bootstrap.supervisor import build_supervisor
from taskflow.cli.processes.executor import COMMAND
from taskflow.infrastructure.garbage import end_start_up
from taskflow.infrastructure.instances import Registration
from taskflow.infrastructure.process_groups import Reaper
from taskflow.infrastructure.process_log import configure_logging
from taskflow.runtime.executor_process import ExecutorProcess
from taskflow.runtime.loops import Loop, running
from taskflow.runtime.reports import Ready
from taskflow.runtime.shutdown import Shutdown
from taskflow.runtime.supervisor import Supervisor
from taskflow.settings import Settings

log = logging.getLogger("taskflow.worker")


def run_worker(settings: Settings, *, reload: bool, on_ready: Callable[[], None]) -> None:
    async def work() -> None:
        shutdown = Shutdown()
        services = await Services.open(settings, migrate=True)
        shutdown.listen()
        async with (
            contextlib.aclosing(services),
            running(background_loops(services)),
            working(services, shutdown, reload=reload),
        ):
            end_start_up()
            queues = ",".join(settings.queues) or "all"
            log.info("the worker is ready", extra={"queues": queues, "slots": settings.concurrency})
            on_ready()
            await shutdown.asked.wait()
        log.info("the worker has stopped")

    configure_logging(settings.log_level, settings.log_file)
    with contextlib.ExitStack() as stack:
        # A worker needs no home of its own. Without one, only a signal can stop it.
        with contextlib.suppress(OSError):
            stack.enter_context(Registration(settings.home, "worker").held())
        uvloop.run(work())


@contextlib.asynccontextmanager
async def working(
    services: Services, shutdown: Shutdown, *, reload: bool
) -> AsyncIterator[Ready | None]:
    environment = os.environ | services.settings.as_environment()
    if reload:
        # Cached bytecode is checked by size and whole seconds, which two quick saves can share.
        environment["PYTHONDONTWRITEBYTECODE"] = "1"
    with contextlib.closing(Reaper(grace=0)) as reaper:

        async def spawn(worker_id: int) -> ExecutorProcess:
            return await ExecutorProcess.start([*COMMAND, str(worker_id)], environment, reaper)

        supervisor = build_supervisor(services, spawn)
        watching = [Loop("reload", lambda: _reload_on_change(supervisor, shutdown), 60)]
        async with (
            running(watching if reload else []),
            supervisor.working(shutdown, lenient=reload) as ready,
        ):
            yield ready


async def _reload_on_change(supervisor: Supervisor, shutdown: Shutdown) -> None:
    from watchfiles import PythonFilter, awatch

    changes = awatch(
        Path.cwd(),
        watch_filter=PythonFilter(),
        stop_event=shutdown.asked,
        ignore_permission_denied=True,
    )
    async for changed in changes:
        log.info("reloading the app", extra={"changed": sorted(path for _, path in changed)[:5]})
        supervisor.reload()
