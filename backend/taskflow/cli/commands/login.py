"""Logging in to a remote server."""

import shlex
import sys

import click

from taskflow.cli.arguments import read_hidden
from taskflow.cli.output import note
from taskflow.cli.session import current_settings
from taskflow.infrastructure.logins import forget_token, save_token

_url_argument = click.argument("url", required=False)


@click.command()
@_url_argument
@click.option("--email", help="The password is asked for, or read from stdin.")
@click.option("--with-token", is_flag=True, help="Keep a token or an API key instead.")
def login(url: str | None, email: str | None, with_token: bool) -> None:
    """Log in to a remote server. The local one needs no login.

    The token is kept in the home, and sent only when TASKFLOW_URL is this URL.

    \b
    export TASKFLOW_URL=https://jobs.example.com
    taskflow login --email ada@example.com
    """
    from taskflow.sdk.client import Client

    url = _remote(url)
    if not (email or with_token or sys.stdin.isatty()):
        raise click.UsageError("Give --email or --with-token.")
    token = read_hidden("Token").strip() if with_token else None
    with Client(url, token) as client:
        if token is None:
            email = email or click.prompt("Email", err=True)
            token = client.login(email, read_hidden("Password")).token
        actor = client.me()
    settings = current_settings()
    save_token(settings.home, url, token)
    note(f"Logged in to {url} as {actor.email or actor.id} ({actor.role}).")
    if (settings.url or "").rstrip("/") != url:
        note(f"To use it: export TASKFLOW_URL={shlex.quote(url)}")
    if settings.token:
        note("TASKFLOW_TOKEN is set, and comes before this login.")


@click.command()
@_url_argument
def logout(url: str | None) -> None:
    """Forget the token that is kept for a remote server."""
    url = _remote(url)
    forget_token(current_settings().home, url)
    note(f"No token is kept for {url} now.")


def _remote(url: str | None) -> str:
    if url := current_settings(url=url).url:
        return url.rstrip("/")
    raise click.UsageError("Give the server's URL, or set TASKFLOW_URL.")
