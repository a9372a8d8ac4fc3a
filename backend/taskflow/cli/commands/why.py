"""Why a run is not running."""

import click

from taskflow.cli.output import json_option, plain, print_json
from taskflow.cli.run_options import named_run, run_argument
from taskflow.cli.session import connect


@click.command()
@run_argument
@json_option
def why(run: str | None, key: str | None, as_json: bool) -> None:
    """Say what holds a run, and what would free it."""
    found = connect().runs.why(named_run(run, key))
    if as_json:
        print_json(found)
        return
    click.secho(f"Run {found.run_id}: {found.status}", bold=True)
    for reason in found.reasons:
        click.echo(f"- {plain(reason.message)}")
        if reason.remedy:
            click.secho(f"  {plain(reason.remedy)}", dim=True)
