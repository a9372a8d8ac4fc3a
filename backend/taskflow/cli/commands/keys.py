"""API keys."""

from datetime import UTC, datetime, timedelta

import click

from taskflow.cli.arguments import NAME, Parsed, read_when
from taskflow.cli.output import confirm, json_option, note, print_json, print_list, yes_option
from taskflow.cli.session import connect, names_of
from taskflow.domain.keys import ApiKey
from taskflow.domain.users import Role


def _read_expiry(text: str) -> datetime:
    """A time, or how long from now."""
    when = read_when(f"+{text}" if text[:1].isdigit() and text[-1:] in "smhd" else text)
    return datetime.now(UTC) + when if isinstance(when, timedelta) else when


def _reach(key: ApiKey) -> str:
    return "all" if key.jobs is None else ", ".join(key.jobs)


@click.group()
def keys() -> None:
    """Give programs credentials of their own.

    \b
    taskflow keys create shop --role operator --job send_invoice --expires 90d
    """


@keys.command("list")
@json_option
def list_keys(as_json: bool) -> None:
    """List the keys, newest first. A token cannot be read back."""
    print_list(
        connect().keys.list(),
        {
            "ID": lambda key: key.id,
            "NAME": lambda key: key.name,
            "BEGINS": lambda key: key.hint,
            "ROLE": lambda key: key.role,
            "STATUS": lambda key: key.status,
            "LAST USED": lambda key: key.last_used_at,
            "EXPIRES": lambda key: key.expires_at,
            "JOBS": _reach,
        },
        as_json,
        "keys",
    )


@keys.command()
@click.argument("name")
@click.option(
    "--role", type=click.Choice([role.value for role in Role]), default="viewer", show_default=True
)
@click.option(
    "--job",
    "jobs",
    type=NAME,
    multiple=True,
    shell_complete=names_of("jobs"),
    help="Limit it to this job and its runs. Repeat for more.",
)
@click.option("--expires", type=Parsed("when", _read_expiry), help="Such as 90d or 2030-01-31.")
@json_option
def create(
    name: str, role: str, jobs: tuple[str, ...], expires: datetime | None, as_json: bool
) -> None:
    """Create a key, and print its token this once."""
    key = connect().keys.create(name, role, jobs=jobs or None, expires_at=expires)
    if as_json:
        print_json(key)
        return
    note(f"Created the key {key.name}. Keep its token now: it cannot be shown again.")
    click.echo(key.token)


@keys.command()
@click.argument("key")
@yes_option
def revoke(key: str, yes: bool) -> None:
    """End a key at once, by its name or ID."""
    confirm(f"Revoke the key {key}?", yes)
    connect().keys.revoke(key)
    note(f"Revoked the key {key}.")
