"""An executor: the process that imports the app and runs its handlers."""

import asyncio
import json
import os
import signal
import socket
import sys
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial

from taskflow.application.patience import patiently
from taskflow.application.ports.handlers import Handler
from taskflow.domain.errors import TaskFlowError
from taskflow.infrastructure.garbage import begin_start_up
from taskflow.infrastructure.process_groups import Reaper, signal_group
from taskflow.infrastructure.process_log import configure_logging
from taskflow.infrastructure.tracing import exporting
from taskflow.runtime.capture import capture_output
from taskflow.runtime.frames import frame
from taskflow.runtime.loops import run_past_exits
from taskflow.runtime.reports import Message, Ready, Refused
from taskflow.runtime.shutdown import Shutdown
from taskflow.runtime.worker_log import forwarding_log
from taskflow.sdk.app import App
from taskflow.sdk.loading import load_app
from taskflow.settings import Settings, load_settings

# With `-m`, multiprocessing would run this module again in every child.
COMMAND = [sys.executable, "-P", "-c", f"from {__name__} import main; main()"]

_TERM_GRACE = 2
_EXIT_LIMIT = 3
_SPARE_THREADS = 32


def main() -> None:
    begin_start_up()
    import uvloop

    worker_id, descriptor = map(int, sys.argv[1:])
    with socket.socket(fileno=descriptor) as channel:
        channel.set_inheritable(False)

        def report(message: Message) -> None:
            try:
                channel.sendall(frame(message))
            except ConnectionError:
                # The supervisor has died, and so may the reaper that was to end this group.
                signal_group(os.getpid(), signal.SIGKILL)

        async def work() -> None:
            from taskflow.bootstrap.executor import build_executor, built_in_handlers
            from taskflow.bootstrap.services import Services

            shutdown = Shutdown()
            shutdown.listen()
            # Every slot may need a thread, and asyncio's own pool goes by the number of cores.
            threads = ThreadPoolExecutor(settings.concurrency + _SPARE_THREADS)
            asyncio.get_running_loop().set_default_executor(threads)
            services = await patiently(lambda: Services.open(settings))
            with closing(Reaper(_TERM_GRACE)) as reaper, forwarding_log(report):
                handlers = {**built_in_handlers(services, reaper), **app.handlers()}
                declared = [job.definition for job in app.jobs.values()]
                service = build_executor(
                    services, worker_id, handlers, declared, prepare_child, reaper
                )
                await service.run(
                    Ready([*handlers], _example(app)), report, shutdown, settings.drain_time
                )
                await services.aclose()

        try:
            settings = load_settings()
            app = _load(settings)
            with asyncio.Runner(loop_factory=uvloop.new_event_loop) as runner:
                complete = partial(run_past_exits, runner.get_loop())
                with app.hooks.started(complete), exporting():
                    complete(work())
                # The app's own threads and tasks get this long to end.
                signal.alarm(_EXIT_LIMIT)
        except TaskFlowError as error:
            report(Refused(str(error)))
            sys.stdout.flush()
            os._exit(1)


@contextmanager
def prepare_child(loop: asyncio.AbstractEventLoop) -> Iterator[Mapping[str, Handler]]:
    app = _load(load_settings())
    with app.hooks.started(partial(run_past_exits, loop)), exporting():
        yield app.handlers()


def _load(settings: Settings) -> App:
    app = load_app(settings.app) if settings.app else App()
    capture_output(configure_logging(settings.log_level, settings.log_file))
    return app


def _example(app: App) -> list[str]:
    for name, job in app.jobs.items():
        if (arguments := job.signature.example()) is not None:
            return [name, "--payload", json.dumps(arguments)] if arguments else [name]
    return []
