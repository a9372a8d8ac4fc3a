"""Everything at a glance."""

import click

from taskflow.cli.commands.queues import print_queues
from taskflow.cli.commands.runs import print_runs
from taskflow.cli.commands.workers import print_workers
from taskflow.cli.output import json_option, note, plain, print_json
from taskflow.cli.session import connect
from taskflow.domain.workers import LIVE

_RECENT = 10


@click.command()
@json_option
def status(as_json: bool) -> None:
    """Show the workers, the queues and the latest runs.

    It exits with 5 if the server cannot be reached.
    """
    client = connect()
    workers = [worker for worker in client.workers.list() if worker.status in LIVE]
    queues = list(client.queues.list())
    runs = list(client.runs.list(limit=_RECENT))
    if as_json:
        overview = {"url": client.url, "counts": client.analytics().counts}
        print_json(overview | {"workers": workers, "queues": queues, "runs": runs})
        return
    click.echo(f"TaskFlow is running at {plain(client.url)}\n")
    if workers:
        print_workers(workers)
    else:
        note("No worker is online, so nothing will run: start one with `taskflow worker`.")
    click.echo()
    print_queues(queues)
    click.echo()
    print_runs(runs, as_json=False)
