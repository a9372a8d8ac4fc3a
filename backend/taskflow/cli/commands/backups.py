"""Backing up and restoring the embedded database."""

from pathlib import Path

import click

from taskflow.cli.output import note
from taskflow.cli.session import config_option, current_settings
from taskflow.domain.errors import Conflict
from taskflow.settings import Settings

_KEY_NOTES = {
    "present": "It holds the key of your secrets, so whoever can read it can read them.",
    "absent": (
        "warning: the key of your secrets is NOT in it, and they are lost without that. Keep a "
        "copy of TASKFLOW_SECRET_KEY or, if that is not set, of secret.key in the home."
    ),
    "unneeded": "There are no secrets, so it needs no key.",
}


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--without-key", is_flag=True, help="Leave out the key that decrypts the secrets.")
@config_option
def backup(file: Path, without_key: bool) -> None:
    """Save the embedded database to a file.

    TaskFlow may be running or stopped. Only you can read the file.
    """
    from taskflow.infrastructure.embedded.backups import back_up

    home = _embedded_settings("pg_dump").home
    key = back_up(home, file.resolve(), with_key=not without_key, report=note)
    note(f"Backed up {home} to {file}.")
    note(_KEY_NOTES[key])


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--replace", is_flag=True, help="If the home has data, move that aside.")
@config_option
def restore(file: Path, replace: bool) -> None:
    """Fill the home from a backup.

    TaskFlow must be stopped. Nothing changes unless the whole file loads.
    """
    from taskflow.infrastructure.embedded import backups

    settings = _embedded_settings("pg_restore")
    made_at, key, previous = backups.restore(
        settings.home, file, replace=replace, secret_key=settings.secret_key, report=note
    )
    note(f"Restored {settings.home} as of {made_at:%Y-%m-%d %H:%M:%S} UTC. Run `taskflow start`.")
    if previous:
        note(f"What it held is in {previous}: delete that when you no longer need it.")
    if key == "absent":
        note(
            "warning: its secrets were encrypted with a key that is not in use here. Set "
            "TASKFLOW_SECRET_KEY to that key, or set each secret again."
        )


def _embedded_settings(tool: str) -> Settings:
    settings = current_settings()
    if settings.database_url:
        raise Conflict(
            f"this is for the embedded database, and TASKFLOW_DATABASE_URL is set: use {tool}"
        )
    return settings
