"""Job definitions."""

import shlex
from pathlib import Path
from typing import Any, get_args

import click

from taskflow.cli.arguments import (
    DURATION_MS,
    HEADER,
    JSON,
    NAME,
    RATE,
    STATUSES,
    TEXT_FILE,
    URL,
    VARIABLE,
    WORKER_PATH,
    together,
)
from taskflow.cli.fields import (
    CALLBACKS,
    PRIORITY,
    RETENTION,
    RETRY,
    TIMEOUT,
    Field,
    require_changes,
    with_fields,
)
from taskflow.cli.output import (
    Columns,
    compact_json,
    confirm,
    counted,
    duration,
    json_option,
    note,
    print_details,
    print_json,
    print_list,
    report,
    yes_option,
)
from taskflow.cli.session import connect, is_local, names_of
from taskflow.domain.commands import COMMAND
from taskflow.domain.http_calls import HTTP, Method
from taskflow.domain.jobs import Job
from taskflow.domain.limits import format_rate
from taskflow.domain.percentiles import Percentiles
from taskflow.domain.retention import format_period

_METHODS = click.Choice(get_args(Method), case_sensitive=False)
_FIELDS = (
    Field("handler", "handler", NAME, "noop, log, echo, slow, fail, or python:NAME."),
    Field("url", "config.url", URL, "HTTP: what to call. The payload is the body."),
    Field("method", "config.method", _METHODS, "HTTP.  [default: POST]"),
    Field("header", "config.headers", HEADER, "HTTP: may hold ${secret:NAME}.", pairs=True),
    Field("signing-secret", "config.signingSecret", str, "HTTP: such as '${secret:NAME}'."),
    Field("success-on", "config.successOn", STATUSES, "HTTP.  [default: 2xx]"),
    Field("retry-on", "config.retryOn", STATUSES, "HTTP.  [default: 408,429,5xx]"),
    Field("follow-redirects", "config.followRedirects", bool, "HTTP.  [default: no]"),
    Field("dir", "config.dir", WORKER_PATH, "Command: where it runs."),
    Field("env", "config.env", VARIABLE, "Command: may hold ${secret:NAME}.", pairs=True),
    Field("input", "config.stdin", TEXT_FILE, "Command: the text of its stdin."),
    Field("description", "description", str, "What it is for."),
    Field("payload", "payload", JSON, "For runs that bring none: JSON or @FILE."),
    Field("queue", "queue", NAME, "Naming a new queue creates it."),
    Field("host", "host", NAME, "Only workers on this host may run it."),
    PRIORITY,
    TIMEOUT,
    *RETRY,
    Field("concurrency", "limits.concurrency", int, "The most runs at once, across all workers."),
    Field("expires", "expiresInMs", DURATION_MS, "Cancel runs that are this late."),
    Field("rate", "limits.rate", RATE, "The most starts, such as 100/s or 20/10m."),
    Field("limit-key", "limits.key", NAME, "The payload's field that the next two count by."),
    Field("key-concurrency", "limits.keyConcurrency", int, "The most at once for each value."),
    Field("key-rate", "limits.keyRate", RATE, "The most starts for each value."),
    *CALLBACKS,
    *RETENTION,
)
_COLUMNS: Columns[Job] = {
    "NAME": lambda job: job.name,
    "STATUS": lambda job: job.status,
    "QUEUE": lambda job: job.queue,
    "HANDLER": lambda job: job.handler,
    "DOES": lambda job: job.description.partition("\n")[0] or _action(job),
}

job_argument = click.argument("job", shell_complete=names_of("jobs"))
_command_arguments = together(
    click.argument("args", metavar="[-- COMMAND...]", nargs=-1),
    click.option("--shell", is_flag=True, help="Command: give it to /bin/sh, as one script."),
)


@click.group()
def jobs() -> None:
    """Define, change and pause jobs.

    \b
    taskflow jobs create backup --timeout 1h -- pg_dump -f app.sql app
    taskflow jobs create notify --url https://example.com/hook --rate 100/s
    taskflow jobs update notify --header 'Authorization: Bearer ${secret:HOOK}'
    taskflow enqueue notify --payload '{"order": 7}'
    """


@jobs.command("list")
@click.option("--search", "q", help="Only those with this in their name.")
@click.option("--status", type=click.Choice(["active", "paused"]))
@click.option("--queue", type=NAME)
@json_option
def list_jobs(as_json: bool, **where: Any) -> None:
    """List the jobs."""
    print_list(connect().jobs.list(**where), _COLUMNS, as_json, "jobs")


@jobs.command()
@job_argument
@json_option
def show(job: str, as_json: bool) -> None:
    """Show a job. What is not listed is inherited."""
    client = connect()
    found = client.jobs.get(job)
    if as_json:
        print_json(found)
        return
    limits = found.limits
    print_details(
        {
            "Job": found.name,
            "ID": found.id,
            "Description": found.description,
            "Status": found.status,
            "Paused by": found.paused_by,
            "Paused at": found.paused_at,
            "Schedule": found.schedule and found.schedule.description,
            "Next tick": found.schedule and found.schedule.next_tick_at,
            "Last run": found.last_run and f"{found.last_run.id}, {found.last_run.status}",
            "Durations": _durations(client.jobs.durations(found.id)),
            "Handler": found.handler,
            "Does": _action(found),
            "Config": compact_json(found.config or None),
            "Payload": compact_json(found.payload),
            "Queue": found.queue,
            "Host": found.host,
            "Priority": found.priority,
            "Timeout": duration(found.timeout_ms),
            "Expiry": duration(found.expires_in_ms),
            "Max attempts": found.retry.max_attempts,
            "Backoff": found.retry.backoff,
            "Retry delay": duration(found.retry.delay_ms),
            "Retry factor": found.retry.factor,
            "Max retry delay": duration(found.retry.max_delay_ms),
            "Concurrency": limits.concurrency,
            "Rate": format_rate(limits.rate),
            "Limit key": limits.key,
            "Key concurrency": limits.key_concurrency,
            "Key rate": format_rate(limits.key_rate),
            "Callbacks": compact_json(found.callbacks),
            "Keep succeeded": format_period(found.retention.succeeded_ms),
            "Keep cancelled": format_period(found.retention.cancelled_ms),
            "Keep dead-lettered": format_period(found.retention.dead_lettered_ms),
        }
    )


def _durations(took: Percentiles) -> str | None:
    if not took.count:
        return None
    ranks = {"p50": took.p50_ms, "p95": took.p95_ms, "p99": took.p99_ms, "max": took.max_ms}
    shown = ", ".join(f"{rank} {duration(ms)}" for rank, ms in ranks.items())
    return f"{shown} over {counted(took.count, 'run')}"


def _action(job: Job) -> str | None:
    config = job.config
    if job.handler == HTTP:
        return f"{config.get('method', 'POST')} {config.get('url')}"
    if job.handler == COMMAND:
        words = [config.get("command", ""), *config.get("args", [])]
        return " ".join(words) if config.get("shell") else shlex.join(words)
    return None


@jobs.command()
@click.argument("name")
@_command_arguments
@with_fields(_FIELDS)
@json_option
def create(
    name: str, args: tuple[str, ...], shell: bool, document: dict[str, Any], as_json: bool
) -> None:
    """Define a job, by a command after --, a --url or a --handler."""
    _add_command(document, args, shell)
    config = document.get("config", {})
    implied = {kind for kind, key in ((COMMAND, "command"), (HTTP, "url")) if key in config}
    handlers = implied | ({document["handler"]} if "handler" in document else set())
    if len(handlers) != 1:
        raise click.UsageError("Give one of: a command after --, --url, or --handler.")
    if config and not implied:
        raise click.UsageError("Options for HTTP need --url, and those for a command need one.")
    if args and is_local() and "dir" not in config:
        config["fallbackDir"] = str(Path.cwd())
    job = connect().jobs.create({**document, "name": name, "handler": handlers.pop()})
    report(job, as_json, f"Created {job.name}. Run it: taskflow enqueue {shlex.quote(job.name)}")


@jobs.command()
@job_argument
@_command_arguments
@with_fields([*_FIELDS, Field("name", "name", NAME, "Rename it.")], patch=True)
@json_option
def update(
    job: str, args: tuple[str, ...], shell: bool, document: dict[str, Any], as_json: bool
) -> None:
    """Change a job. What is not named stays.

    \b
    taskflow jobs update notify --max-attempts 8 --unset rate --unset header.X-Old
    """
    _add_command(document, args, shell)
    changed = connect().jobs.update(job, require_changes(document))
    report(changed, as_json, f"Updated {changed.name}.")


def _add_command(document: dict[str, Any], args: tuple[str, ...], shell: bool) -> None:
    if args:
        command, *rest = [" ".join(args)] if shell else args
        document.setdefault("config", {}).update(command=command, args=rest, shell=shell)
    elif shell:
        raise click.UsageError("--shell needs a script after --.")


@jobs.command()
@job_argument
def pause(job: str) -> None:
    """Hold its runs back. Those that are running finish."""
    note(f"Paused {connect().jobs.pause(job).name}.")


@jobs.command()
@job_argument
def resume(job: str) -> None:
    """Let its runs start again."""
    note(f"Resumed {connect().jobs.resume(job).name}.")


@jobs.command()
@job_argument
@yes_option
def remove(job: str, yes: bool) -> None:
    """Remove a job and cancel its unfinished runs. Its history stays."""
    confirm(f"Remove {job}, and cancel its unfinished runs?", yes)
    connect().jobs.remove(job)
    note(f"Removed {job}.")
