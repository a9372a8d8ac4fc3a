"""The options of the commands that make runs, and the ways to name runs that exist."""

import functools
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from typing import Any

import click

from taskflow.cli.arguments import DURATION, KEY, NAME, WHEN, together
from taskflow.cli.fields import CALLBACKS, MAX_ATTEMPTS, PRIORITY, TIMEOUT, with_fields
from taskflow.cli.output import json_option
from taskflow.cli.session import connect
from taskflow.domain.errors import InvalidInput, NotFound

_PASSED_ON = (
    "queue",
    "priority",
    "timeout",
    "max_attempts",
    "host",
    "idempotency_key",
    "unique_key",
    "debounce",
    "debounce_key",
)


def with_run_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """The command gets `options`, as the client takes them, and `wait` and `as_json`."""

    @functools.wraps(command)
    def gather(
        at: datetime | timedelta | None,
        expires: datetime | timedelta | None,
        document: dict[str, Any],
        **values: Any,
    ) -> Any:
        options = {name: values.pop(name) for name in _PASSED_ON} | document
        options["delay" if isinstance(at, timedelta) else "run_at"] = at
        options["expires_in" if isinstance(expires, timedelta) else "expires_at"] = expires
        return command(options=options, **values)

    return together(
        click.option("--queue", "-q", type=NAME, help="Naming a new queue creates it."),
        click.option("--at", type=WHEN, help="'2030-01-31 06:00', a Unix time, or +10m."),
        PRIORITY.option(),
        click.option("--timeout", type=DURATION, help=TIMEOUT.help),
        click.option("--max-attempts", type=int, help=MAX_ATTEMPTS.help),
        click.option("--host", type=NAME, help="Only a worker on this host may run it."),
        click.option(
            "--key", "idempotency_key", type=KEY, help="A repeat with this key makes no second run."
        ),
        click.option(
            "--unique", "unique_key", type=KEY, help="At most one unfinished run has this key."
        ),
        click.option(
            "--debounce", type=DURATION, help="Wait for this much quiet; the last payload wins."
        ),
        click.option("--debounce-key", type=KEY, help="Debounce apart from other keys."),
        click.option(
            "--expires", type=WHEN, help="Never start it after this time, or +10m after it is due."
        ),
        click.option("--wait", "-w", is_flag=True, help="Show its output, and exit as it does."),
        json_option,
        with_fields(CALLBACKS),
    )(gather)


key_option = click.option(
    "--key", type=KEY, help="Instead of RUN: the key that it was enqueued with."
)
run_argument = together(click.argument("run", required=False), key_option)
runs_argument = together(click.argument("runs", metavar="[RUN]...", nargs=-1), key_option)
job_and_queue_options = together(
    click.option("--job", type=NAME, help="Only this job's runs."),
    click.option("--queue", "-q", type=NAME, help="Only this queue's runs."),
)


def named_runs(runs: Sequence[str], key: str | None) -> list[str]:
    if bool(runs) == bool(key):
        raise click.UsageError("Give either a run's ID or --key.")
    found = list(runs) or [run.id for run in connect().runs.list(key=key)][::-1]
    if not found:
        raise NotFound(f"there is no run with the key {key!r}")
    return found


def named_run(run: str | None, key: str | None) -> str:
    first, *others = found = named_runs([run] if run else [], key)
    if others:
        raise InvalidInput("--key", f"names {len(found)} runs: see `taskflow runs list --key`")
    return first
