"""The defaults that the server stores."""

from typing import Any

import click
import msgspec

from taskflow.cli.arguments import DURATION_MS
from taskflow.cli.fields import (
    CALLBACKS,
    PERIOD,
    PRIORITY,
    RETENTION,
    RETRY,
    TIMEOUT,
    Field,
    field_named,
)
from taskflow.cli.output import (
    cell,
    compact_json,
    duration,
    json_option,
    note,
    print_json,
    print_table,
)
from taskflow.cli.session import connect
from taskflow.domain.documents import within
from taskflow.domain.retention import format_period

_FIELDS = (*RETRY, TIMEOUT, PRIORITY, *CALLBACKS, *RETENTION)


@click.group()
def config() -> None:
    """Get and set the defaults that every job inherits.

    \b
    taskflow config get
    taskflow config set max-attempts 5
    taskflow config set keep-succeeded 90d
    taskflow config set on-dead-letter https://example.com/alert
    """


@config.command()
@click.argument("name", required=False)
@json_option
def get(name: str | None, as_json: bool) -> None:
    """Print one default, or all. Where none is stored, the built-in value applies."""
    field = field_named(name, _FIELDS) if name else None
    stored = msgspec.to_builtins(connect().config.get())
    if as_json:
        print_json(field.value_in(stored) if field else stored)
    elif field is None:
        rows = [[one.name, cell(_shown(one, stored)), one.help] for one in _FIELDS]
        print_table([["NAME", "VALUE", "MEANING"], *rows])
    elif (value := _shown(field, stored)) is not None:
        click.echo(cell(value))


def _shown(field: Field, stored: dict[str, Any]) -> Any:
    value = field.value_in(stored)
    if field.type is DURATION_MS:
        return duration(value)
    if field.type is PERIOD:
        return format_period(value)
    return compact_json(value) if isinstance(value, dict) else value


# So that a negative priority is not taken for an option.
@config.command("set", context_settings={"ignore_unknown_options": True})
@click.argument("name")
@click.argument("value")
def set_default(name: str, value: str) -> None:
    """Store a default. `taskflow config get` lists the names."""
    field = field_named(name, _FIELDS)
    with within(field.name):
        parsed = field.type.convert(value, None, None)
    _store(field, parsed)
    note(f"Set {field.name}.")


@config.command()
@click.argument("name")
def unset(name: str) -> None:
    """Remove a stored default."""
    field = field_named(name, _FIELDS)
    _store(field, None)
    note(f"Unset {field.name}.")


def _store(field: Field, value: Any) -> None:
    patch: dict[str, Any] = {}
    field.put(patch, value)
    connect().config.update(patch)


@config.command()
def signing_secret() -> None:
    """Print the secret that signs callbacks, for their receiver to check them."""
    click.echo(connect().config.signing_secret())
