"""Enqueuing a run of a job."""

from typing import Any

import click
import msgspec

from taskflow.cli.arguments import JSON
from taskflow.cli.following import report_new_run
from taskflow.cli.run_options import with_run_options
from taskflow.cli.session import connect, names_of


@click.command()
@click.argument("job", shell_complete=names_of("jobs"))
@click.option("--payload", type=JSON, help="JSON, @FILE, or @- for stdin.  [default: the job's]")
@with_run_options
def enqueue(
    job: str, payload: msgspec.Raw | None, options: dict[str, Any], wait: bool, as_json: bool
) -> None:
    """Enqueue a run of a job, and print its ID.

    With --wait, its log goes to stderr and its result to stdout.

    \b
    taskflow enqueue greet --payload '{"name": "Ada"}' --wait
    taskflow enqueue report --at +2h --key report-march
    """
    client = connect()
    run = client.jobs.enqueue(job, payload or msgspec.UNSET, **options)
    is_command = wait and client.jobs.get(run.job_id).handler == "command"
    report_new_run(run, wait=wait, as_json=as_json, is_command=is_command)
