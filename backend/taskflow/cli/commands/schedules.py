"""Schedules and their ticks."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import Any, get_args

import click

from taskflow.cli.arguments import DURATION, NAME, PAST, WHEN, together
from taskflow.cli.commands.jobs import job_argument
from taskflow.cli.output import (
    Columns,
    cell,
    confirm,
    counted,
    duration,
    json_option,
    limit_option,
    note,
    print_details,
    print_json,
    print_list,
    report,
    yes_option,
)
from taskflow.cli.session import connect, names_of
from taskflow.domain.cron import zone_named
from taskflow.domain.jobs import no_schedule
from taskflow.domain.schedules import CatchUp, Overlap, Schedule, ScheduleStatus, Tick, TickOutcome

_COLUMNS: Columns[Schedule] = {
    "JOB": lambda schedule: schedule.job,
    "STATUS": lambda schedule: _status(schedule),
    "NEXT": lambda schedule: schedule.next_tick_at,
    "WHEN": lambda schedule: schedule.description,
}
_TICK_COLUMNS: Columns[Tick] = {
    "JOB": lambda tick: tick.job,
    "TICK": lambda tick: tick.at,
    "OUTCOME": lambda tick: tick.outcome,
    "DETAIL": lambda tick: _detail(tick),
}


def _instant(_: click.Context, __: click.Parameter, when: datetime | timedelta | None) -> Any:
    return datetime.now(UTC) + when if isinstance(when, timedelta) else when


_timing_options = together(
    click.option("--cron", help="Such as '0 6 * * mon-fri' or @daily."),
    click.option("--timezone", help="For --cron, such as Europe/Berlin.  [default: UTC]"),
    click.option("--every", type=DURATION, help="An interval, such as 90s or 2h."),
    click.option("--start-at", type=WHEN, callback=_instant, help="Alone, it ticks once."),
    click.option("--end-at", type=WHEN, callback=_instant, help="No tick is later."),
    click.option("--repeat", type=int, help="End after this many runs."),
)
_jobs_argument = click.argument(
    "jobs", metavar="JOB...", nargs=-1, required=True, shell_complete=names_of("jobs")
)


@click.group()
def schedules() -> None:
    """Run jobs by the clock, and see what was missed.

    \b
    taskflow schedules set backup --cron '30 2 * * *' --timezone Europe/Berlin
    taskflow schedules ticks --outcome missed --since 1d
    taskflow schedules backfill backup --from 3d --dry-run
    """


@schedules.command("list")
@click.option("--status", type=click.Choice(get_args(ScheduleStatus)))
@json_option
def list_schedules(status: ScheduleStatus | None, as_json: bool) -> None:
    """List the schedules."""
    print_list(connect().schedules.list(status=status), _COLUMNS, as_json, "schedules")


@schedules.command()
@job_argument
@json_option
def show(job: str, as_json: bool) -> None:
    """Show a job's schedule, with its last and next run."""
    owner = connect().jobs.get(job)
    found, last = owner.schedule, owner.last_run
    if found is None:
        raise no_schedule(owner)
    if as_json:
        print_json(found)
        return
    print_details(
        {
            "Job": found.job,
            "Status": _status(found),
            "When": found.description,
            "Cron": found.cron,
            "Start": found.start_at,
            "End": found.end_at,
            "Runs": f"{found.run_count:,}" + (f" of {found.repeat:,}" if found.repeat else ""),
            "Jitter": duration(found.jitter_ms or None),
            "Overlap": found.overlap,
            "Catch-up": found.catch_up,
            "Catch-up limit": found.catch_up_limit if found.catch_up == "all" else None,
            "Last run": last and f"{cell(last.created_at)}, run {last.id}, {last.status}",
            "Next tick": found.next_tick_at,
        }
    )


@schedules.command("set")
@job_argument
@_timing_options
@click.option("--jitter", type=DURATION, help="Delay each run by a random time up to this.")
@click.option(
    "--overlap",
    type=click.Choice(get_args(Overlap)),
    help="If the last run is unfinished.  [default: skip]",
)
@click.option(
    "--catch-up",
    type=click.Choice(get_args(CatchUp)),
    help="Which ticks run after downtime.  [default: latest]",
)
@click.option("--catch-up-limit", type=int, help="The most for --catch-up all.  [default: 100]")
@json_option
def set_schedule(job: str, as_json: bool, **timing: Any) -> None:
    """Give a job a schedule, in place of the one it has. A pause stays."""
    schedule = connect().schedules.set(job, **_required(timing))
    report(schedule, as_json, f"{schedule.job}: {schedule.description}. {_outlook(schedule)}")


@schedules.command()
@_timing_options
@click.option("--from", "after", type=WHEN, callback=_instant, help="[default: now]")
@click.option("--count", "-n", type=int, default=5, show_default=True)
@json_option
def preview(after: datetime | None, count: int, as_json: bool, **timing: Any) -> None:
    """Say what a schedule means, and list its next ticks."""
    found = connect().schedules.preview(after=after, count=count, **_required(timing))
    if as_json:
        print_json(found)
        return
    click.echo(found.description)
    _print_times(found.ticks, timing["timezone"] or ("UTC" if timing["cron"] else None))


@schedules.command()
@_jobs_argument
def pause(jobs: tuple[str, ...]) -> None:
    """Stop the ticks. Runs can still be enqueued by hand."""
    for job in jobs:
        note(f"Paused the schedule of {connect().schedules.pause(job).job}.")


@schedules.command()
@_jobs_argument
def resume(jobs: tuple[str, ...]) -> None:
    """Go on from the next tick. The pause is not caught up."""
    for job in jobs:
        schedule = connect().schedules.resume(job)
        note(f"Resumed the schedule of {schedule.job}. {_outlook(schedule)}")


@schedules.command()
@job_argument
@yes_option
def remove(job: str, yes: bool) -> None:
    """Remove a schedule. The job and its runs stay."""
    confirm(f"Remove the schedule of {job}?", yes)
    connect().schedules.remove(job)
    note(f"Removed the schedule of {job}.")


@schedules.command()
@click.argument("job", type=NAME, required=False, shell_complete=names_of("jobs"))
@click.option("--outcome", type=click.Choice(get_args(TickOutcome)))
@click.option("--since", type=PAST, help="Recorded since this time, or this long ago.")
@limit_option
@json_option
def ticks(job: str | None, as_json: bool, **where: Any) -> None:
    """List what became of each tick, newest first."""
    print_list(connect().schedules.ticks(job, **where), _TICK_COLUMNS, as_json, "ticks")


@schedules.command()
@job_argument
@click.option("--from", "since", type=PAST, required=True, help="A time, or how long ago.")
@click.option("--to", "until", type=PAST, default="0s", help="Included too.  [default: now]")
@click.option("--rerun", is_flag=True, help="Also the ticks that have made a run.")
@click.option("--dry-run", is_flag=True, help="Only list the ticks.")
@json_option
def backfill(job: str, since: datetime, until: datetime, as_json: bool, **flags: bool) -> None:
    """Make a run for each past tick in a range, and print their IDs."""
    done = connect().schedules.backfill(job, since, until, **flags)
    if as_json:
        print_json(done)
        return
    if flags["dry_run"]:
        _print_times(done.ticks, None)
    for run_id in done.run_ids:
        click.echo(run_id)
    verb = "Would enqueue" if flags["dry_run"] else "Enqueued"
    left_out = f" Left out {counted(done.already_ran, 'tick')} that ran: see --rerun."
    note(f"{verb} {counted(len(done.ticks), 'run')}.{left_out if done.already_ran else ''}")


def _required(timing: dict[str, Any]) -> dict[str, Any]:
    if [timing[name] for name in ("cron", "every", "start_at")] == [None] * 3:
        raise click.UsageError("Give --cron, --every or --start-at.")
    return timing


def _print_times(times: Iterable[datetime], timezone: str | None) -> None:
    zone = zone_named(timezone) if timezone else None
    for time in times:
        click.echo(f"{time.astimezone(zone):%a %Y-%m-%d %H:%M:%S %Z}")


def _status(schedule: Schedule) -> str:
    return "job paused" if schedule.job_paused else schedule.status


def _outlook(schedule: Schedule) -> str:
    if schedule.next_tick_at:
        return f"The next tick is at {schedule.next_tick_at.astimezone():%Y-%m-%d %H:%M:%S %Z}."
    if schedule.status == "finished":
        return "It has no ticks left."
    return "Its job is paused." if schedule.job_paused else "It is paused."


def _detail(tick: Tick) -> str:
    parts = [f"{tick.count:,} ticks, to {cell(tick.last_at)}"] if tick.count > 1 else []
    if tick.run_id:
        parts.append(f"run {tick.run_id}{' was unfinished' if tick.outcome == 'skipped' else ''}")
    return "; ".join(parts)
