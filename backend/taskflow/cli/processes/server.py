"""What `taskflow start` runs: the API, a worker, and the embedded servers if they are wanted."""

import asyncio
import contextlib
import shlex
import shutil
import signal
import socket
import sys
from collections.abc import Callable
from os.path import relpath
from pathlib import Path

import click
import msgspec
import uvloop

from taskflow.api.realtime.mount import with_gateway
from taskflow.api.server import listen, serving, url_of
from taskflow.application.rate_limits import SHARE_INTERVAL
from taskflow.application.use_cases import UseCases
from taskflow.bootstrap.background import background_loops
from taskflow.bootstrap.server import build_use_cases
from taskflow.bootstrap.services import Services
from taskflow.cli.output import note
from taskflow.cli.processes.grpc_port import GrpcPort
from taskflow.cli.processes.worker import working
from taskflow.domain.errors import StartupError
from taskflow.infrastructure.embedded.home import prepare_home
from taskflow.infrastructure.embedded.servers import EmbeddedServers
from taskflow.infrastructure.garbage import end_start_up
from taskflow.infrastructure.instances import Registration
from taskflow.infrastructure.process_log import configure_logging
from taskflow.runtime.loops import Loop, running
from taskflow.runtime.reports import Ready
from taskflow.runtime.shutdown import Shutdown
from taskflow.settings import Settings


def run_server(
    settings: Settings, *, with_worker: bool, reload: bool, on_ready: Callable[[], None]
) -> None:
    settings = _with_local_trust(settings)
    configure_logging(settings.log_level, settings.log_file)
    # Until the event loop takes over, a stop has to unwind what was started, as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    embedded = EmbeddedServers(
        settings.home, postgres=not settings.database_url, redis=not settings.redis_url, report=note
    )
    registration = Registration(settings.home, "server")
    with contextlib.ExitStack() as stack:
        # Entered before the servers, so that `taskflow stop` waits until they too are gone.
        stack.enter_context(_registered(registration, settings.home))
        stack.enter_context(embedded)
        listener = stack.enter_context(listen(settings.host, settings.port))
        grpc = None
        if settings.grpc_port is not None:
            grpc = stack.enter_context(
                contextlib.closing(GrpcPort(settings.host, settings.grpc_port))
            )
        uvloop.run(
            _serve(settings, listener, grpc, embedded, registration, with_worker, reload, on_ready)
        )
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_IGN)


def _with_local_trust(settings: Settings) -> Settings:
    """On the embedded database, whoever can define jobs already has this machine."""
    if settings.database_url:
        return settings
    is_local = settings.host in ("localhost", "::1") or settings.host.startswith("127.")
    return msgspec.structs.replace(
        settings,
        allow_commands=settings.allow_commands is not False,
        http_allow=[*settings.http_allow, *(("127.0.0.0/8", "::1") if is_local else ())],
    )


def _registered(registration: Registration, home: Path) -> contextlib.ExitStack:
    prepare_home(home)
    stack = contextlib.ExitStack()
    try:
        stack.enter_context(registration.held())
    except OSError as error:
        raise StartupError(
            f"cannot write to {home} ({error.strerror}): set TASKFLOW_HOME"
        ) from None
    return stack


async def _serve(
    settings: Settings,
    listener: socket.socket,
    grpc: GrpcPort | None,
    embedded: EmbeddedServers,
    registration: Registration,
    with_worker: bool,
    reload: bool,
    on_ready: Callable[[], None],
) -> None:
    async with contextlib.AsyncExitStack() as stack:
        services = await Services.open(settings, migrate=True)
        stack.push_async_callback(services.aclose)
        shutdown = Shutdown()
        shutdown.listen()
        use_cases = build_use_cases(services)
        url = url_of(listener)

        async def renew_token() -> None:
            registration.describe(url, use_cases.auth.local_token())

        loops = [
            *background_loops(services),
            Loop("embedded servers", lambda: asyncio.to_thread(embedded.revive), 1),
            Loop("rate limits", use_cases.rate_limits.share, SHARE_INTERVAL),
            Loop("local token", renew_token, 3600),
        ]
        await stack.enter_async_context(running(loops))

        # The API outlasts the worker, since a draining handler may still call it.
        api = await stack.enter_async_context(contextlib.AsyncExitStack())
        building = asyncio.create_task(asyncio.to_thread(_create_app, use_cases, settings))
        ready = None
        if with_worker:
            ready = await stack.enter_async_context(working(services, shutdown, reload=reload))
        await api.enter_async_context(serving(await building, listener, settings.trusted_proxies))
        if grpc:
            await api.enter_async_context(grpc.serving(use_cases))
        end_start_up()
        api.push_async_callback(use_cases.feed.close)  # First, or streams would hold up the stop.
        _greet(settings, url, grpc, await use_cases.auth.pending_setup_token(), ready)
        on_ready()
        await shutdown.asked.wait()


def _create_app(use_cases: UseCases, settings: Settings) -> object:
    """Importing Litestar takes as long as starting an executor, so the two overlap."""
    from taskflow.api.rest.app import create_app

    origins = settings.cors_origins
    return with_gateway(create_app(use_cases, origins), use_cases, origins)


def _greet(
    settings: Settings,
    url: str,
    grpc: GrpcPort | None,
    setup_token: str | None,
    ready: Ready | None,
) -> None:
    command = _own_command()
    lines = [f"TaskFlow is listening on {url}"]
    if grpc:
        lines.append(f"  gRPC:         {grpc.target}")
    if not settings.database_url:
        lines.append(f"  Data:         {settings.home}")
    if setup_token:
        lines.append(f"  Set up:       {url}/setup#{setup_token}")
        lines.append(f"  Setup token:  {setup_token}")
        lines.append(f"  First admin:  {command} users create EMAIL --role admin")
    if ready and ready.example:
        lines.append(f"  Try:          {command} enqueue {shlex.join(ready.example)} --wait")
    click.echo("\n".join(lines))


def _own_command() -> str:
    """As it has to be typed in another terminal."""
    own = Path(sys.argv[0]).absolute()
    if shutil.which("taskflow") == str(own):
        return "taskflow"
    return shlex.quote(relpath(own) if own.is_relative_to(Path.cwd()) else str(own))
