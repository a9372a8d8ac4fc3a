"""The runs that failed for good."""

from typing import Any

import click

from taskflow.cli.arguments import together
from taskflow.cli.commands import replays
from taskflow.cli.output import (
    Columns,
    confirm,
    counted,
    json_option,
    limit_option,
    note,
    print_list,
    yes_option,
)
from taskflow.cli.run_options import job_and_queue_options, named_runs, runs_argument
from taskflow.cli.session import connect
from taskflow.domain.dead_letters import DeadLetterGroup
from taskflow.domain.errors import NotFound
from taskflow.domain.runs import RunSummary

_COLUMNS: Columns[RunSummary] = {
    "ID": lambda run: run.id,
    "QUEUE": lambda run: run.queue,
    "FAILED": lambda run: run.finished_at,
    "ATTEMPTS": lambda run: run.attempt,
    "JOB": lambda run: (run.title or run.job)[:40],
    "ERROR": lambda run: run.error,
}
_GROUP_COLUMNS: Columns[DeadLetterGroup] = {
    "GROUP": lambda group: group.id,
    "COUNT": lambda group: group.count,
    "FIRST SEEN": lambda group: group.first_seen_at,
    "LAST SEEN": lambda group: group.last_seen_at,
    "JOB": lambda group: group.job[:40],
    "EXAMPLE": lambda group: f"run {group.example_run_id}: {group.example_error}",
}

_group_option = click.option("--group", help="Only this group, from `taskflow dlq groups`.")
_selection_options = together(
    runs_argument,
    job_and_queue_options,
    _group_option,
    click.option("--all", "everything", is_flag=True, help="Every dead letter."),
)


@click.group()
def dlq() -> None:
    """Group, replay, retry and purge the runs that failed for good.

    \b
    taskflow dlq groups
    taskflow dlq replay 3f2a9c01b7de --canary 10 --rate 20/s
    taskflow dlq retry --job notify
    taskflow dlq purge --all
    """


dlq.add_command(replays.start_replay)
dlq.add_command(replays.list_replays)
dlq.add_command(replays.stop_replay)


@dlq.command()
@job_and_queue_options
@limit_option
@json_option
def groups(as_json: bool, **where: Any) -> None:
    """List dead letters by how they failed, the largest group first."""
    print_list(connect().dlq.groups(**where), _GROUP_COLUMNS, as_json, "dead letters")


@dlq.command("list")
@job_and_queue_options
@_group_option
@limit_option
@json_option
def list_dead_letters(as_json: bool, **where: Any) -> None:
    """List dead letters, newest first."""
    print_list(connect().dlq.list(**where), _COLUMNS, as_json, "dead letters")


@dlq.command()
@_selection_options
def retry(runs: tuple[str, ...], key: str | None, **where: Any) -> None:
    """Run them again, with their attempts renewed."""
    ids = _chosen(runs, key, where)
    _report("Retrying", connect().dlq.retry(ids, **where), runs)


@dlq.command()
@_selection_options
@yes_option
def purge(runs: tuple[str, ...], key: str | None, yes: bool, **where: Any) -> None:
    """Delete them, with their attempts and logs."""
    ids = _chosen(runs, key, where)
    confirm("Delete these dead letters for good?", yes)
    _report("Purged", connect().dlq.purge(ids, **where), runs)


def _chosen(runs: tuple[str, ...], key: str | None, where: dict[str, Any]) -> list[str] | None:
    if runs or key:
        return named_runs(runs, key)
    if not any(where.values()):
        raise click.UsageError("Say which: runs' IDs, --key, --group, --job, --queue or --all.")
    return None


def _report(verb: str, count: int, named: tuple[str, ...]) -> None:
    note(f"{verb} {counted(count, 'dead letter')}.")
    if (missed := len(set(named)) - count) > 0:
        raise NotFound(f"{counted(missed, 'run')} matched no dead letter of an existing job")
