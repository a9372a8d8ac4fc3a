"""A run's log, and waiting for runs."""

import time
from datetime import timedelta

import click

from taskflow.cli.arguments import DURATION
from taskflow.cli.following import exit_as, leaving_them_running, print_line
from taskflow.cli.output import cell, json_option, print_json, print_log
from taskflow.cli.run_options import (
    job_and_queue_options,
    named_run,
    named_runs,
    run_argument,
    runs_argument,
)
from taskflow.cli.session import connect
from taskflow.domain.logs import LogLine
from taskflow.domain.runs import UNFINISHED


@click.command()
@run_argument
@click.option("--follow", "-f", is_flag=True, help="Go on until the run has finished.")
@click.option("--timestamps", "-t", is_flag=True, help="Put its time before each line.")
@click.option("--raw", is_flag=True, help="Leave control characters, such as colours, in force.")
@json_option
def logs(
    run: str | None, key: str | None, follow: bool, timestamps: bool, raw: bool, as_json: bool
) -> None:
    """Print a run's log: both streams, of every attempt.

    With --json and --follow, each line is a JSON object of its own.

    \b
    taskflow logs -f 42
    taskflow logs --key nightly-build
    """

    def show(line: LogLine) -> None:
        if timestamps:
            click.echo(f"{cell(line.at)}  ", nl=False)
        print_line(line, raw=raw)

    print_log(connect().runs.logs(named_run(run, key), follow=follow), show, as_json, follow)


@click.command()
@runs_argument
@job_and_queue_options
@click.option("--timeout", type=DURATION, help="Give up after this long, with exit code 124.")
@json_option
def wait(
    runs: tuple[str, ...],
    key: str | None,
    job: str | None,
    queue: str | None,
    timeout: timedelta | None,
    as_json: bool,
) -> None:
    """Wait for runs to finish, and exit as the first that failed did.

    --job and --queue stand for the runs that are unfinished now.

    \b
    taskflow wait 41 42 && echo both succeeded
    taskflow wait --queue squeeze --timeout 1h
    """
    client = connect()
    if not (job or queue):
        ids = named_runs(runs, key)
    elif runs or key:
        raise click.UsageError("Name the runs, or give --job or --queue, but not both.")
    else:
        unfinished = client.runs.list(job=job, queue=queue, status=",".join(UNFINISHED))
        ids = [run.id for run in unfinished][::-1]
    started = time.monotonic()

    def time_left() -> float | None:
        if timeout is None:
            return None
        return max(0, timeout.total_seconds() - (time.monotonic() - started))

    with leaving_them_running(ids):
        results = [client.runs.wait(run, time_left()) for run in ids]
    if as_json:
        print_json(results)
    exit_as(results)
