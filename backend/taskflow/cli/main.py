"""The entry point. A command's module is loaded only when it is called, to start quickly."""

import sys
from importlib import import_module
from typing import Any

import click

from taskflow.cli.output import plain
from taskflow.cli.session import config_option
from taskflow.domain.errors import (
    Forbidden,
    InvalidInput,
    NotFound,
    TaskFlowError,
    Unauthenticated,
    Unavailable,
)

_COMMANDS = {
    "start": "lifecycle",
    "worker": "lifecycle",
    "stop": "lifecycle",
    "migrate": "lifecycle",
    "enqueue": "enqueue",
    "users": "people",
    "token": "people",
}

_EXIT_CODES: dict[type[Exception], int] = {
    InvalidInput: 2,
    NotFound: 3,
    Unauthenticated: 4,
    Forbidden: 4,
    Unavailable: 5,
    TimeoutError: 124,
}
_INTERRUPTED = 130


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module = import_module(f"taskflow.cli.commands.{_COMMANDS[cmd_name]}")
        return next(
            value
            for value in vars(module).values()
            if isinstance(value, click.Command) and value.name == cmd_name
        )

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (TaskFlowError, TimeoutError) as error:
            click.echo(f"error: {plain(str(error), keep_lines=True)}", err=True)
            sys.exit(next((c for kind, c in _EXIT_CODES.items() if isinstance(error, kind)), 1))
        except KeyboardInterrupt:
            sys.exit(_INTERRUPTED)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="taskflow-jobs", message="taskflow %(version)s")
@config_option
def main() -> None:
    """Run jobs now or later, with retries, and lose none."""
