"""Queues."""

from collections.abc import Iterable
from typing import Any

import click

from taskflow.cli.arguments import RATE, WORKER_PATH
from taskflow.cli.fields import TIMEOUT, Field, require_changes, with_fields
from taskflow.cli.output import (
    Columns,
    confirm,
    counted,
    duration,
    json_option,
    note,
    print_details,
    print_json,
    print_list,
    report,
    yes_option,
)
from taskflow.cli.session import connect, names_of
from taskflow.domain.limits import format_rate
from taskflow.domain.queues import QueueStats
from taskflow.domain.runs import UNSTARTED, RunStatus

_FIELDS = (
    Field("max-parallel", "maxParallel", click.INT, "Across all workers. 1 keeps them in order."),
    Field("rate", "rate", RATE, "The most starts, such as 100/s or 20/10m."),
    Field("template", "template", click.STRING, "A command: {} is one value, {...} the rest."),
    Field("dir", "dir", WORKER_PATH, "Where its commands run."),
    TIMEOUT,
    Field("output", "output", WORKER_PATH, "A file to append output to; - for the worker's."),
)
_COLUMNS: Columns[QueueStats] = {
    "QUEUE": lambda queue: queue.name,
    "STATUS": lambda queue: queue.status,
    "LIMIT": lambda queue: " ".join(
        str(limit) for limit in (queue.max_parallel, format_rate(queue.rate)) if limit
    ),
    "PENDING": lambda queue: sum(queue.counts.get(status, 0) for status in UNSTARTED),
    "RUNNING": lambda queue: queue.counts.get(RunStatus.RUNNING, 0),
    "SUCCEEDED": lambda queue: queue.counts.get(RunStatus.SUCCEEDED, 0),
    "DEAD": lambda queue: queue.counts.get(RunStatus.DEAD_LETTERED, 0),
    "OLDEST WAIT": lambda queue: duration(queue.oldest_wait_ms),
}

_queue_argument = click.argument("name", shell_complete=names_of("queues"))


def print_queues(found: Iterable[QueueStats], as_json: bool = False) -> None:
    print_list(found, _COLUMNS, as_json, "queues")


@click.group()
def queues() -> None:
    """Create, limit, pause and clear queues.

    \b
    taskflow queues create squeeze --max-parallel 2 --template 'gzip -k {}'
    taskflow run --queue squeeze -- big.log
    taskflow queues update squeeze --rate 10/m --unset max-parallel
    """


@queues.command("list")
@json_option
def list_queues(as_json: bool) -> None:
    """List the queues, with their counts."""
    print_queues(connect().queues.list(), as_json)


@queues.command()
@_queue_argument
@json_option
def show(name: str, as_json: bool) -> None:
    """Show a queue's settings and counts."""
    queue = connect().queues.get(name)
    if as_json:
        print_json(queue)
        return
    print_details(
        {
            "Queue": queue.name,
            "Status": queue.status,
            "Paused by": queue.paused_by,
            "Paused at": queue.paused_at,
            "Max parallel": queue.max_parallel,
            "Rate": format_rate(queue.rate),
            "Template": queue.template,
            "Directory": queue.dir,
            "Timeout": duration(queue.timeout_ms),
            "Output": queue.output,
            "Runs": ", ".join(f"{n:,} {status}" for status, n in queue.counts.items() if n) or 0,
            "Oldest wait": duration(queue.oldest_wait_ms),
        }
    )


@queues.command()
@click.argument("name")
@with_fields(_FIELDS)
@json_option
def create(name: str, document: dict[str, Any], as_json: bool) -> None:
    """Create a queue."""
    queue = connect().queues.create({"name": name, **document})
    report(queue, as_json, f"Created the queue {queue.name}.")


@queues.command()
@_queue_argument
@with_fields(_FIELDS, patch=True)
@json_option
def update(name: str, document: dict[str, Any], as_json: bool) -> None:
    """Change a queue. What is not named stays."""
    queue = connect().queues.update(name, require_changes(document))
    report(queue, as_json, f"Updated the queue {queue.name}.")


@queues.command()
@_queue_argument
def pause(name: str) -> None:
    """Hold its runs back. Those that are running finish."""
    note(f"Paused the queue {connect().queues.pause(name).name}.")


@queues.command()
@_queue_argument
def resume(name: str) -> None:
    """Let its runs start again."""
    note(f"Resumed the queue {connect().queues.resume(name).name}.")


@queues.command()
@_queue_argument
@yes_option
def clear(name: str, yes: bool) -> None:
    """Cancel the runs that have not started."""
    confirm(f"Cancel every run of {name} that has not started?", yes)
    note(f"Cancelled {counted(connect().queues.clear(name), 'run')}.")


@queues.command()
@_queue_argument
@yes_option
def remove(name: str, yes: bool) -> None:
    """Remove a queue that no job or unfinished run uses."""
    confirm(f"Remove the queue {name}?", yes)
    connect().queues.remove(name)
    note(f"Removed the queue {name}.")
