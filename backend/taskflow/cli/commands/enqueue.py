"""Enqueuing a run of a job."""

import os

import click
import msgspec

from taskflow.cli.output import note, plain, print_json
from taskflow.cli.session import connect
from taskflow.domain.documents import within
from taskflow.domain.errors import RunFailed
from taskflow.domain.payloads import decode_document
from taskflow.domain.runs import NULL, RunStatus


@click.command()
@click.argument("job")
@click.option("--payload", metavar="JSON", help="[default: the job's]")
@click.option("--wait", is_flag=True, help="Show its log, then its result.")
def enqueue(job: str, payload: str | None, wait: bool) -> None:
    """Enqueue a run of a job, and print its ID.

    \b
    taskflow enqueue greet --payload '{"name": "Ada"}' --wait
    """
    client = connect()
    with within("--payload"):
        value = decode_document(os.fsencode(payload), msgspec.Raw) if payload else msgspec.UNSET
    run = client.jobs.enqueue(job, value)
    if not wait:
        click.echo(run.id)
        return
    note(f"Run {run.id} is {run.status}.")
    for line in client.runs.logs(run.id, follow=True):
        click.echo(plain(line.message), err=True)
    result = client.runs.wait(run.id)
    if result.status is not RunStatus.SUCCEEDED:
        raise RunFailed(run.id, result.status, result.error)
    if result.result != NULL:
        print_json(result.result)
