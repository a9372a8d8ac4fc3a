"""Starting and stopping processes."""

import contextlib
import os
import signal
import time
from typing import Any

import click

from taskflow.cli.arguments import together
from taskflow.cli.background import detach
from taskflow.cli.output import note
from taskflow.cli.session import config_option, current_settings
from taskflow.domain.errors import Unavailable
from taskflow.infrastructure.embedded.home import attach
from taskflow.infrastructure.instances import Kind, live_instances
from taskflow.settings import Settings

worker_settings = together(
    click.option("--app", metavar="MODULE:ATTR", help="The App whose jobs to run."),
    click.option("--queues", metavar="A,B", help="Serve only these queues.  [default: all]"),
    click.option("--concurrency", metavar="N", help="Slots in each process.  [default: 10]"),
    click.option("--processes", metavar="N", help="Executor processes.  [default: 1]"),
    click.option(
        "--allow-commands/--no-allow-commands",
        default=None,
        help="Run command jobs.  [default: only in `start`, on the embedded database]",
    ),
    click.option(
        "--drain-time", metavar="D", help="How long a stop waits for runs.  [default: 25s]"
    ),
    click.option("--log-level", metavar="LEVEL", help="debug, info, warning or error."),
    click.option("--log-file", metavar="FILE", help="Log here instead of to stderr."),
    config_option,
)
process_options = together(
    click.option("--reload", is_flag=True, help="Load the app again when its code changes."),
    click.option(
        "--detach", "-d", "detached", is_flag=True, help="Go to the background once it is ready."
    ),
)


@click.command()
@click.option("--host", help="The address to listen on.  [default: 127.0.0.1]")
@click.option("--port", metavar="N", help="[default: 3001]")
@click.option("--grpc-port", metavar="N", help="Serve gRPC too, on this port.  [default: off]")
@click.option("--no-worker", is_flag=True, help="Serve the API only.")
@worker_settings
@process_options
def start(no_worker: bool, reload: bool, detached: bool, **flags: Any) -> None:
    """Start the API and a worker.

    If no URLs are set, it starts a private Postgres and Redis too.

    \b
    taskflow start --app jobs:app --reload
    taskflow start --detach
    """
    settings = current_settings(**flags)
    on_ready = detach(settings.home, "server") if detached else lambda: None
    from taskflow.cli.processes.server import run_server

    run_server(settings, with_worker=not no_worker, reload=reload, on_ready=on_ready)


@click.command()
@config_option
def stop() -> None:
    """Drain and stop what `taskflow start` started on this home."""
    settings = current_settings()
    stopped = stop_instances(settings, "server") or _stop_leftovers(settings)
    note("Stopped." if stopped else f"Nothing is running on {settings.home}.")
    if live_instances(settings.home, "worker"):
        note("Standalone workers are still running: `taskflow worker stop` stops them.")


@click.command()
@config_option
def migrate() -> None:
    """Bring the database's schema up to date. Starting a server or a worker does so too."""
    import asyncio

    from taskflow.bootstrap.services import migrate_database

    changed = asyncio.run(migrate_database(current_settings()))
    note("Migrated the database." if changed else "The database is up to date.")


def stop_instances(settings: Settings, kind: Kind) -> int:
    pids = {instance.pid for instance in live_instances(settings.home, kind)}
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGTERM)
    while pids & {instance.pid for instance in live_instances(settings.home, kind)}:
        time.sleep(0.02)
    return len(pids)


def _stop_leftovers(settings: Settings) -> bool:
    """After a `kill -9` the embedded servers run on. Taking the home over ends them."""
    from taskflow.infrastructure.embedded.servers import EmbeddedServers

    try:
        running = attach(settings.home)
    except Unavailable:
        return False
    with EmbeddedServers(settings.home, postgres=bool(running[0]), redis=bool(running[1])):
        return True
