"""Looking at runs, and cancelling and retrying them."""

import codecs
import sys
from collections.abc import Callable, Iterable
from typing import Any

import click
import msgspec

from taskflow.cli.arguments import JSON, KEY, PAST, Parsed, together
from taskflow.cli.following import print_line
from taskflow.cli.output import (
    Columns,
    compact_json,
    confirm,
    counted,
    duration,
    json_option,
    limit_option,
    note,
    plain,
    print_details,
    print_json,
    print_list,
    yes_option,
)
from taskflow.cli.run_options import (
    job_and_queue_options,
    named_run,
    named_runs,
    run_argument,
    runs_argument,
)
from taskflow.cli.session import connect
from taskflow.domain.attempts import Attempt
from taskflow.domain.errors import Conflict, InvalidInput, NotFound
from taskflow.domain.runs import MOST_AHEAD, Run, RunStatus, RunSummary

_COLUMNS: Columns[RunSummary] = {
    "ID": lambda run: run.id,
    "STATUS": lambda run: run.status,
    "QUEUE": lambda run: run.queue,
    "CREATED": lambda run: run.created_at,
    "TOOK": lambda run: duration(run.duration_ms),
    "JOB": lambda run: run.title or run.job,
}
_ATTEMPT_COLUMNS: Columns[Attempt] = {
    "ATTEMPT": lambda attempt: attempt.number,
    "OUTCOME": lambda attempt: attempt.outcome or "running",
    "STARTED": lambda attempt: attempt.started_at,
    "TOOK": lambda attempt: duration(attempt.duration_ms),
    "CODE": lambda attempt: attempt.http_status or attempt.signal or attempt.exit_code,
    "WORKER": lambda attempt: attempt.worker,
    "ERROR": lambda attempt: attempt.error,
}
_SHOWN_LINES = 10


def _read_statuses(text: str) -> str:
    names = [name.strip() for name in text.lower().replace("-", "_").split(",")]
    if unknown := set(names) - set(RunStatus):
        raise InvalidInput("", f"{unknown.pop()!r} is not one of {', '.join(RunStatus)}")
    return ",".join(names)


filter_options = together(
    job_and_queue_options,
    click.option(
        "--status",
        type=Parsed("a,b", _read_statuses),
        multiple=True,
        callback=lambda _context, _option, values: ",".join(values) or None,
        help=f"{', '.join(RunStatus)}.",
    ),
    click.option("--since", type=PAST, help="Created since this time, or within 2h."),
    click.option("--until", type=PAST, help="Created before it."),
)


def print_runs(found: Iterable[RunSummary], as_json: bool) -> None:
    print_list(found, _COLUMNS, as_json, "runs")


@click.group()
def runs() -> None:
    """List, show, export, cancel and retry runs.

    \b
    taskflow runs list --status running,retrying
    taskflow runs export --since 7d > runs.csv
    taskflow runs cancel 41 42
    taskflow runs retry --job sync --status cancelled --since 2h
    """


@runs.command("list")
@filter_options
@click.option("--key", type=KEY, help="Only those enqueued with this key.")
@limit_option
@json_option
def list_runs(as_json: bool, **where: Any) -> None:
    """List runs, newest first."""
    print_runs(connect().runs.list(**where), as_json)


@runs.command()
@filter_options
@click.option("--key", type=KEY, help="Only those enqueued with this key.")
def export(**where: Any) -> None:
    """Print every run that matches as CSV, for a spreadsheet."""
    pieces = connect().runs.export(**where)
    if not sys.stdout.isatty():
        sys.stdout.buffer.writelines(pieces)
        return
    for text in codecs.iterdecode(pieces, "utf-8-sig"):
        click.echo(plain(text.replace("\r", ""), keep_lines=True), nl=False)


@runs.command()
@run_argument
@json_option
def show(run: str | None, key: str | None, as_json: bool) -> None:
    """Show a run, its attempts and the end of its log."""
    found = connect().runs.get(named_run(run, key))
    if as_json:
        print_json(found)
        return
    print_details(_details(found))
    if found.attempts:
        click.echo()
        print_list(found.attempts, _ATTEMPT_COLUMNS, False, "attempts")
        last = found.attempts[-1]
        if explanation := last.traceback or last.response:
            click.echo("\n" + plain(explanation.rstrip(), keep_lines=True))
    if found.logs:
        click.echo()
        for line in found.logs[-_SHOWN_LINES:]:
            print_line(line)


def _status(run: Run) -> str:
    is_stopping = run.cancel_requested and run.status is RunStatus.RUNNING
    return "being cancelled" if is_stopping else run.status


def _details(run: Run) -> dict[str, Any]:
    return {
        "Run": run.id,
        "Job": run.job,
        "Title": run.title,
        "Status": _status(run),
        "Progress": run.progress,
        "Queue": run.queue,
        "Runs ahead": f"{MOST_AHEAD} or more" if run.runs_ahead == MOST_AHEAD else run.runs_ahead,
        "Host": run.overrides.host,
        "Priority": run.priority or None,
        "Trigger": run.trigger,
        "Created": run.created_at,
        "Due": run.run_at,
        "Finished": run.finished_at,
        "Payload": compact_json(run.payload),
        "Result": compact_json(run.result),
        "Error": run.error,
    }


@runs.command()
@runs_argument
@filter_options
@yes_option
def cancel(runs: tuple[str, ...], key: str | None, yes: bool, **where: Any) -> None:
    """Cancel some runs, or every unfinished one that matches."""
    client = connect()
    if not any(where.values()):
        _act_on_each(named_runs(runs, key), client.runs.cancel)
        return
    confirm("Cancel every unfinished run that matches?", yes or bool(runs))
    count = client.runs.cancel_matching(runs or None, key=key, **where)
    note(f"Cancelled {counted(count, 'run')}.")


@runs.command()
@runs_argument
@click.option("--payload", type=JSON, help="Replace the payload of the runs that are named.")
@filter_options
@yes_option
def retry(
    runs: tuple[str, ...], key: str | None, payload: msgspec.Raw | None, yes: bool, **where: Any
) -> None:
    """Run finished runs again, with their history kept.

    Without --status, a filter also matches the runs that succeeded.
    """
    client = connect()
    if not any(where.values()):
        replacement = payload or msgspec.UNSET
        _act_on_each(named_runs(runs, key), lambda run: client.runs.retry(run, replacement))
        return
    if payload:
        raise click.UsageError("--payload takes runs by ID or by --key, not by a filter.")
    confirm("Retry every finished run that matches?", yes or bool(runs))
    count = client.runs.retry_matching(runs or None, key=key, **where)
    note(f"Retrying {counted(count, 'run')}.")


def _act_on_each(ids: list[str], act: Callable[[str], Run]) -> None:
    """One that is refused does not hold up the others."""
    refusals: list[Exception] = []
    for one in ids:
        try:
            run = act(one)
        except (NotFound, Conflict) as refusal:
            refusals.append(refusal)
        else:
            note(f"Run {run.id} is {_status(run)}.")
    for error in refusals[:-1]:
        note(f"error: {error}")
    if refusals:
        raise refusals[-1]
