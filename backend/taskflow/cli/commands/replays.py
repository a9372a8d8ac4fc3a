"""The `dlq` commands that replay a group."""

import sys
from typing import Any

import click

from taskflow.cli.output import (
    Columns,
    counted,
    json_option,
    limit_option,
    note,
    print_json,
    print_list,
    report,
)
from taskflow.cli.session import connect
from taskflow.domain.errors import TaskFlowError, Unavailable
from taskflow.domain.limits import format_rate
from taskflow.domain.replays import Replay, ReplayRequest, ReplayStatus

_DEFAULTS = ReplayRequest()
_COLUMNS: Columns[Replay] = {
    "ID": lambda replay: replay.id,
    "GROUP": lambda replay: replay.group,
    "STATUS": lambda replay: replay.status,
    "STARTED": lambda replay: replay.created_at,
    "SUCCEEDED": lambda replay: f"{replay.succeeded}/{replay.total}",
    "FAILED": lambda replay: replay.failed,
    "JOB": lambda replay: replay.job[:40],
    "REASON": lambda replay: replay.reason,
}


@click.command("replay")
@click.argument("group")
@click.option(
    "--canary",
    type=int,
    default=_DEFAULTS.canary,
    show_default=True,
    help="How many must succeed before the rest follow.",
)
@click.option(
    "--rate",
    metavar="RATE",
    default=format_rate(_DEFAULTS.rate),
    show_default=True,
    help="How fast to send them.",
)
@click.option(
    "--max-in-flight",
    type=int,
    default=_DEFAULTS.max_in_flight,
    show_default=True,
    help="The most that are unfinished at once.",
)
@click.option("--detach", "-d", is_flag=True, help="Do not follow its progress.")
@json_option
def start_replay(group: str, detach: bool, as_json: bool, **options: Any) -> None:
    """Retry a group gradually, and halt if its error returns.

    It follows the progress, and exits with 0 if no run failed. Ctrl-C leaves the replay running.
    """
    replay = connect().dlq.replay(group, **options)
    note(f"Replay {replay.id} has {counted(replay.total, 'dead letter')} of {replay.job} to send.")
    if not detach:
        replay = _follow(replay)
    if as_json:
        print_json(replay)
    elif detach:
        click.echo(replay.id)
    if replay.reason:
        halted = "halted: " if replay.status is ReplayStatus.HALTED else "was "
        raise TaskFlowError(f"replay {replay.id} {halted}{replay.reason}")
    if replay.failed:
        raise TaskFlowError(f"{counted(replay.failed, 'run')} did not succeed")


@click.command("replays")
@click.option("--group", help="Only this group's.")
@limit_option
@json_option
def list_replays(as_json: bool, **where: Any) -> None:
    """List replays and their progress, newest first."""
    print_list(connect().dlq.replays(**where), _COLUMNS, as_json, "replays")


@click.command("stop")
@click.argument("replay")
@json_option
def stop_replay(replay: str, as_json: bool) -> None:
    """Stop a replay. The runs that it has sent go on."""
    stopped = connect().dlq.stop(replay)
    report(stopped, as_json, f"Replay {stopped.id} is {_progress(stopped)}")


def _follow(replay: Replay) -> Replay:
    """A terminal has one line that changes; a log gets a line for each stage."""
    is_terminal, stage, current = sys.stderr.isatty(), None, replay
    try:
        for current in connect().dlq.follow(replay.id):
            if is_terminal:
                click.echo(f"\r{_progress(current)}\x1b[K", err=True, nl=False)
            elif current.status is not stage:
                note(_progress(current))
            stage = current.status
    except (KeyboardInterrupt, Unavailable):
        note(f"\nThe replay goes on. To end it: taskflow dlq stop {replay.id}")
        raise
    if is_terminal:
        note("")
    return current


def _progress(replay: Replay) -> str:
    others = {"in flight": replay.in_flight, "failed": replay.failed, "skipped": replay.skipped}
    rest = "".join(f", {count:,} {name}" for name, count in others.items() if count)
    return f"{replay.status}: {replay.succeeded:,} of {replay.total:,} succeeded{rest}"
