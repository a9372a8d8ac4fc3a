"""Sending commands to a queue."""

import os
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from taskflow.cli.arguments import TEXT_FILE, VARIABLE, WORKER_PATH, read_text
from taskflow.cli.following import exit_as, follow, leaving_them_running, report_new_run
from taskflow.cli.output import note, print_json
from taskflow.cli.run_options import with_run_options
from taskflow.cli.session import connect, is_local
from taskflow.domain.documents import within
from taskflow.domain.errors import NotFound, TaskFlowError
from taskflow.domain.jobs import DEFAULT_QUEUE
from taskflow.domain.payloads import check_value

_BATCH = 1000
_PLACE = "{}"


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("args", metavar="-- ARG...", nargs=-1)
@click.option("--shell", is_flag=True, help="Give the arguments to /bin/sh, as one script.")
@click.option("--dir", "folder", type=WORKER_PATH, help="[default: the queue's, or else this one]")
@click.option("--env", "-e", type=VARIABLE, multiple=True, help="NAME alone passes on its value.")
@click.option("--input", "text", type=TEXT_FILE, help="The command's stdin; - for this one's.")
@click.option("--stdin", "each_line", is_flag=True, help="Queue one run for each line of stdin.")
@with_run_options
def run(
    args: tuple[str, ...],
    shell: bool,
    folder: str | None,
    env: tuple[tuple[str, str], ...],
    text: str | None,
    each_line: bool,
    options: dict[str, Any],
    wait: bool,
    as_json: bool,
) -> None:
    """Queue a command, and print its run's ID.

    The arguments reach the program as they are, or fill the queue's template. With --stdin, a
    line replaces {} or else is the last argument; in a --shell script it is "$1".

    \b
    taskflow run --wait -- make test
    taskflow run --at +10m --shell -- 'pg_dump app | gzip > app.sql.gz'
    ls *.log | taskflow run --stdin -- gzip -k
    """
    if not (args or each_line or options["queue"]):
        raise click.UsageError("Give a command, as in `taskflow run -- make test`.")
    options |= {"shell": shell, "dir": folder, "env": dict(env), "stdin": text}
    if is_local():
        options["caller_dir"] = None if folder else str(Path.cwd())
        options["env"].setdefault("PATH", os.environ.get("PATH", os.defpath))
    if not each_line:
        new = connect().commands.run(args, **options)
        report_new_run(new, wait=wait, as_json=as_json, is_command=True)
        return

    _check_line_use(args, shell, options["queue"] or DEFAULT_QUEUE)
    ids = _send([command_for(line, args, shell) for line in _input_lines()], options)
    if as_json:
        print_json({"ids": ids})
    elif ids and not wait:
        click.echo("\n".join(ids))
    if wait:
        with leaving_them_running(ids):
            results = [follow(one, use_stdout=not as_json) for one in ids]
        exit_as(results)


def command_for(line: str, args: Sequence[str], shell: bool) -> list[str]:
    if shell and args:
        return [f"set -- {shlex.quote(line)};", *args]
    if any(_PLACE in arg for arg in args):
        return [arg.replace(_PLACE, line) for arg in args]
    return [*args, line]


def _check_line_use(args: Sequence[str], shell: bool, queue: str) -> None:
    # Pasted into a script, a line could be taken for code.
    if shell and any(_PLACE in arg for arg in args):
        raise click.UsageError('In a --shell script, write "$1" for the line, not {}.')
    if not (args or shell or _has_template(queue)):
        raise click.UsageError("Give a command for the lines, or --shell if each is a command.")


def _has_template(queue: str) -> bool:
    try:
        return connect().queues.get(queue).template is not None
    except NotFound:
        return False


def _input_lines() -> list[str]:
    """All of them, so that a bad one is found before anything is queued."""
    with within("stdin"):
        text = read_text("-")
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    for number, line in enumerate(lines, 1):
        check_value(line, f"stdin: line {number}")
    return [line for line in lines if line.strip()]


def _send(commands: list[list[str]], options: dict[str, Any]) -> list[str]:
    # A key stands for one request.
    size = max(len(commands), 1) if options["idempotency_key"] else _BATCH
    ids: list[str] = []
    bar = click.progressbar(
        commands, label="Queuing", show_pos=True, file=sys.stderr, hidden=not sys.stderr.isatty()
    )
    try:
        with bar:
            for start in range(0, len(commands), size):
                batch = commands[start : start + size]
                ids += connect().commands.run_many(batch, **options)
                bar.update(len(batch))
    except (TaskFlowError, KeyboardInterrupt):
        if ids:
            click.echo("\n".join(ids))
            note(f"Stopped after queuing the first {len(ids):,} of {len(commands):,} runs.")
        raise
    if not ids:
        note("There were no lines on stdin, so nothing was queued.")
    return ids
