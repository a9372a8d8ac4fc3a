"""Users and credentials."""

import click

from taskflow.cli.arguments import read_hidden
from taskflow.cli.output import confirm, json_option, note, print_list, yes_option
from taskflow.cli.session import connect, current_settings
from taskflow.domain.users import Role
from taskflow.infrastructure.instances import local_server

_ROLES = click.Choice([role.value for role in Role])


@click.command()
def token() -> None:
    """Print an admin token for the local server. It is not a user account, and lasts 30 days.

    \b
    curl -H "Authorization: Bearer $(taskflow token)" localhost:3001/api/v1/runs
    """
    click.echo(local_server(current_settings().home)[1])


@click.group()
def users() -> None:
    """Add people, change roles and reset passwords.

    On the server's machine this needs no login, so it is also the way back in.
    A password is asked for, or read from stdin.
    """


@users.command("list")
@json_option
def list_users(as_json: bool) -> None:
    """List the users."""
    print_list(
        connect().users.list(),
        {"ID": lambda u: u.id, "ROLE": lambda u: u.role, "EMAIL": lambda u: u.email},
        as_json,
        "users",
    )


@users.command()
@click.argument("email")
@click.option("--role", type=_ROLES, default="viewer", show_default=True)
def create(email: str, role: str) -> None:
    """Add a user.

    \b
    taskflow users create ada@example.com --role admin
    """
    user = connect().users.create(email, read_hidden("Password", confirm=True), role)
    note(f"Added {user.email} as {user.role}.")


@users.command()
@click.argument("email")
def reset_password(email: str) -> None:
    """Set a new password, and end the user's sessions."""
    user = connect().users.update(email, password=read_hidden("New password", confirm=True))
    note(f"Reset the password of {user.email}.")


@users.command()
@click.argument("email")
@click.argument("role", type=_ROLES)
def set_role(email: str, role: str) -> None:
    """Change a user's role, at once."""
    user = connect().users.update(email, role=role)
    note(f"{user.email} is now {user.role}.")


@users.command()
@click.argument("email")
@yes_option
def remove(email: str, yes: bool) -> None:
    """Remove a user, and end their sessions."""
    confirm(f"Remove the user {email}?", yes)
    connect().users.remove(email)
    note(f"Removed {email}.")
