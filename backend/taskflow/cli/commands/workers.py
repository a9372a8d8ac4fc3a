"""The fleet, wherever it runs."""

import socket
from collections.abc import Iterable

import click

from taskflow.cli.output import (
    Columns,
    cell,
    json_option,
    plain,
    print_details,
    print_json,
    print_list,
    print_log,
)
from taskflow.cli.session import connect
from taskflow.domain.documents import MAX_PAGE, is_id
from taskflow.domain.errors import InvalidInput, NotFound
from taskflow.domain.workers import LIVE, Worker, WorkerLine, WorkerRun

_COLUMNS: Columns[Worker] = {
    "WORKER": lambda worker: worker.id,
    "STATUS": lambda worker: worker.status,
    "NAME": lambda worker: worker.name,
    "BUSY": lambda worker: f"{worker.running}/{worker.concurrency}",
    "CPU": lambda worker: None if worker.cpu_percent is None else f"{worker.cpu_percent:.0f}%",
    "MEMORY": lambda worker: worker.memory_bytes and f"{worker.memory_bytes / 1e6:.0f} MB",
    "STARTED": lambda worker: worker.started_at,
    "QUEUES": lambda worker: ",".join(worker.queues) or "all",
}
_RUN_COLUMNS: Columns[WorkerRun] = {
    "RUN": lambda run: run.id,
    "JOB": lambda run: run.job,
    "QUEUE": lambda run: run.queue,
    "ATTEMPT": lambda run: run.attempt,
    "STARTED": lambda run: run.started_at,
}


def print_workers(found: Iterable[Worker], as_json: bool = False) -> None:
    print_list(found, _COLUMNS, as_json, "workers")


@click.group()
def workers() -> None:
    """List the fleet's workers and read their logs.

    \b
    taskflow workers list
    taskflow workers logs -f 3
    """


@workers.command("list")
@json_option
def list_workers(as_json: bool) -> None:
    """List the live workers, and those that went within a day."""
    print_workers(connect().workers.list(), as_json)


@workers.command()
@click.argument("worker", required=False)
@json_option
def show(worker: str | None, as_json: bool) -> None:
    """Show a worker, and the handlers that it has."""
    found = connect().workers.get(_worker_id(worker))
    if as_json:
        print_json(found)
        return
    print_details(
        {title.capitalize(): read(found) for title, read in _COLUMNS.items()}
        | {"Host": found.host, "Seen": found.heartbeat_at, "Handlers": ", ".join(found.handlers)}
    )


@workers.command()
@click.argument("worker", required=False)
@click.option("--follow", "-f", is_flag=True, help="Go on until the worker has gone.")
@click.option("--lines", "-n", type=click.IntRange(1, MAX_PAGE), default=100, show_default=True)
@json_option
def logs(worker: str | None, follow: bool, lines: int, as_json: bool) -> None:
    """Print the end of a worker's own log.

    WORKER is an ID or a name. It can be left out where only one could be meant.
    """
    found = connect().workers.logs(_worker_id(worker), last=lines, follow=follow)
    print_log(found, _print_line, as_json, follow)


@workers.command()
@click.argument("worker", required=False)
@json_option
def runs(worker: str | None, as_json: bool) -> None:
    """List the runs that a worker is executing."""
    print_list(connect().workers.runs(_worker_id(worker)), _RUN_COLUMNS, as_json, "runs")


def _print_line(line: WorkerLine) -> None:
    click.echo(plain(f"{cell(line.at)}  {line.level:7} {line.message}", keep_lines=True))


def _worker_id(named: str | None) -> str:
    """With no name: the only live one here or anywhere, or else the last that there was."""
    if named and is_id(named):
        return named
    known = [worker for worker in connect().workers.list() if named in (None, worker.name)]
    live = [worker for worker in known if worker.status in LIVE]
    meant = [worker for worker in live if worker.host == socket.gethostname()] or live or known[:1]
    if not meant:
        raise NotFound(f"there is no worker {named!r}" if named else "there are no workers")
    if len(meant) > 1:
        raise InvalidInput("", f"say which worker: {', '.join(worker.id for worker in meant)}")
    return meant[0].id
