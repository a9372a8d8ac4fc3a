"""Definitions as files."""

import sys
from pathlib import Path
from typing import Any

import click

from taskflow.cli.arguments import read_file
from taskflow.cli.output import compact_json, json_option, note, plain, print_json
from taskflow.cli.session import connect
from taskflow.domain.files.changes import Applied
from taskflow.domain.files.credentials import written_credentials
from taskflow.domain.files.text import Format

dry_run_option = click.option(
    "--dry-run", is_flag=True, help="Show what would change, and change nothing."
)

_MARKS = {"create": ("+", "green"), "update": ("~", "yellow")}


@click.command()
@click.option(
    "--format",
    "form",
    type=click.Choice(["yaml", "json"]),
    help="The default is YAML, unless the output's name ends in .json.",
)
@click.option("--json", "as_json", is_flag=True, help="The same as --format json.")
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A file to write instead of stdout.",
)
def export(form: Format | None, as_json: bool, output: Path | None) -> None:
    """Write every job, schedule and queue as a file.

    It holds no secret's value. `taskflow apply` reads it back, here or on another server.
    """
    is_json = as_json or (output is not None and output.suffix.lower() == ".json")
    client = connect()
    text = client.files.export(form or ("json" if is_json else "yaml"))
    if output:
        output.write_bytes(text.encode())
        note(f"Wrote {output}.")
    else:
        shown = plain(text, keep_lines=True) if sys.stdout.isatty() else text
        click.echo(shown.encode(), nl=False)
    if names := sorted({name for job in client.jobs.list() for name in written_credentials(job)}):
        note(plain(f"note: the file holds the values of {', '.join(names)[:300]}."))
        note("Before you share it, move credentials to `taskflow secrets`.")


@click.command()
@click.argument("file", type=click.Path(allow_dash=True))
@dry_run_option
@click.option("--start-paused", is_flag=True, help="Pause the jobs that it creates.")
@json_option
def apply(file: str, dry_run: bool, start_paused: bool, as_json: bool) -> None:
    """Create and update jobs, schedules and queues from a file.

    FILE is YAML or JSON as `taskflow export` writes it, or a TaskQ export; - is stdin. All of it
    applies, or none. What the file does not name is left alone.
    """
    applied = connect().files.apply(read_file(file), dry_run=dry_run, start_paused=start_paused)
    if as_json:
        print_json(applied)
        return
    for item in applied.items:
        if item.action != "unchanged":
            mark, colour = _MARKS[item.action]
            state = " (paused)" if item.paused else ""
            click.secho(plain(f"{mark} {item.kind} {item.name}{state}"), fg=colour)
        for one in item.differences:
            click.echo(plain(f"    {one.field}: {_shown(one.before)} -> {_shown(one.after)}"))
    print_summary(applied)


def print_summary(applied: Applied) -> None:
    for remark in applied.notes:
        note(plain(f"note: {remark.about}: {remark.message}"))
    created, updated, unchanged = applied.created, applied.updated, applied.unchanged
    if applied.dry_run:
        note(f"Dry run: would create {created:,}, update {updated:,} and leave {unchanged:,}.")
    else:
        note(f"Created {created:,}, updated {updated:,}, left {unchanged:,} unchanged.")


def _shown(value: Any) -> str:
    return compact_json(value) or "unset"
