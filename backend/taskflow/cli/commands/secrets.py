"""Named secrets."""

import click

from taskflow.cli.arguments import read_hidden
from taskflow.cli.output import confirm, json_option, note, print_list, yes_option
from taskflow.cli.session import connect, names_of


@click.group()
def secrets() -> None:
    """Keep credentials for jobs, which name them as ${secret:NAME}.

    \b
    taskflow secrets set HOOK < token.txt
    taskflow run --env 'TOKEN=${secret:HOOK}' -- ./deploy
    """


@secrets.command("list")
@json_option
def list_secrets(as_json: bool) -> None:
    """List their names. A value cannot be read back."""
    print_list(
        connect().secrets.list(),
        {"NAME": lambda secret: secret.name, "UPDATED": lambda secret: secret.updated_at},
        as_json,
        "secrets",
    )


@secrets.command("set")
@click.argument("name")
def set_secret(name: str) -> None:
    """Set or replace a secret. Its value is asked for, or read from stdin."""
    secret = connect().secrets.set(name, read_hidden("Value"))
    note(f"Saved. Use it as ${{secret:{secret.name}}}, in single quotes at a shell.")


@secrets.command()
@click.argument("name", shell_complete=names_of("secrets"))
@yes_option
def remove(name: str, yes: bool) -> None:
    """Remove a secret."""
    confirm(f"Remove the secret {name}?", yes)
    connect().secrets.remove(name)
    note(f"Removed the secret {name}.")
