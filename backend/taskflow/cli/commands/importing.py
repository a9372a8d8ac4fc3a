"""Moving in from a crontab."""

from typing import Any

import click
import tzlocal
from msgspec.structs import asdict

from taskflow.cli.arguments import NAME, read_file
from taskflow.cli.commands.files import dry_run_option, print_summary
from taskflow.cli.output import Columns, counted, json_option, note, plain, print_json, print_list
from taskflow.cli.session import connect, current_settings
from taskflow.domain.cron import zone_named
from taskflow.domain.errors import InvalidInput
from taskflow.domain.files.crontab import NAME_PREFIX, is_from_crontab, read_crontab
from taskflow.domain.files.manifest import JobEntry, Manifest, ScheduleEntry, written
from taskflow.domain.jobs import Job

_COLUMNS: Columns[dict[str, Any]] = {
    "LINE": lambda job: job["line"],
    "JOB": lambda job: job["name"],
    "ACTION": lambda job: job["action"],
    "STATUS": lambda job: job["status"],
    "SCHEDULE": lambda job: "{cron} ({timezone})".format_map(job["schedule"]),
    "COMMAND": lambda job: job["config"]["command"],
}

_host_option = click.option(
    "--host", type=NAME, help="The machine that the crontab is for. The default is this one."
)


@click.group("import")
def import_group() -> None:
    """Move in from a crontab.

    \b
    crontab -l | taskflow import crontab -
    taskflow import resume
    """


@import_group.command()
@click.argument("file", type=click.Path(allow_dash=True))
@click.option("--system", is_flag=True, help="It has a user column, as /etc/crontab does.")
@click.option("--timezone", type=NAME, help="Such as Europe/Berlin. The default is this machine's.")
@_host_option
@dry_run_option
@json_option
def crontab(
    file: str, system: bool, timezone: str | None, host: str | None, dry_run: bool, as_json: bool
) -> None:
    """Make a scheduled command job of each line. FILE may be - for stdin.

    The jobs start paused, so that nothing runs twice while cron still has the lines.
    """
    found = read_crontab(
        read_file(file),
        host=host or current_settings().hostname,
        timezone=timezone or _local_zone(),
        system=system,
    )
    manifest = Manifest(jobs=list(found.jobs.values()))
    applied = connect().files.apply(manifest, dry_run=dry_run, start_paused=True)
    changes = {item.name: item for item in applied.items if item.kind == "job"}
    jobs = [
        written(job)
        | {
            "schedule": job.schedule
            and {"cron": job.schedule.cron, "timezone": job.schedule.timezone},
            "line": line,
            "action": changes[job.name].action,
            "status": "paused" if changes[job.name].paused else "active",
        }
        for line, job in found.jobs.items()
    ]
    if as_json:
        print_json({"jobs": jobs, "skipped": found.skipped})
    else:
        print_list(jobs, _COLUMNS, False, "jobs")
        for skipped in found.skipped:
            note(plain(f"Not carried over, line {skipped.line}: {skipped.reason}"))
        print_summary(applied)
    if not dry_run and any(change.paused for change in changes.values()):
        note("The jobs are paused. Take their lines out of the crontab, then run:")
        note(f"  taskflow import resume{f' --host {host}' if host else ''}")


@import_group.command()
@_host_option
def resume(host: str | None) -> None:
    """Resume every paused job that came from this machine's crontabs."""
    host = host or current_settings().hostname
    client = connect()
    paused = [
        job
        for job in client.jobs.list(q=NAME_PREFIX, status="paused")
        if job.host == host and is_from_crontab(job)
    ]
    # As one file, so that all of them resume or none does.
    client.files.apply(Manifest(jobs=[*map(_resumed, paused)]))
    for job in paused:
        click.echo(plain(job.name))
    note(f"Resumed {counted(len(paused), 'job')} on {host}.")


def _resumed(job: Job) -> JobEntry:
    schedule = ScheduleEntry(**asdict(job.schedule.definition)) if job.schedule else None
    return JobEntry(**asdict(job.definition), paused=False, schedule=schedule)


def _local_zone() -> str:
    try:
        return zone_named(tzlocal.get_localzone_name() or "").key
    except (LookupError, ValueError):
        raise InvalidInput("--timezone", "is required: this machine's zone has no name") from None
