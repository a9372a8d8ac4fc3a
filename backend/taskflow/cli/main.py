"""The entry point. A command's module is loaded only when it is called, to start quickly."""

import atexit
import gc
import sys
from importlib import import_module
from typing import Any

import click

from taskflow.cli.output import note
from taskflow.cli.session import config_option
from taskflow.domain.errors import (
    Forbidden,
    InvalidInput,
    NotFound,
    TaskFlowError,
    Unauthenticated,
    Unavailable,
)
from taskflow.infrastructure.garbage import begin_start_up

# Each command's module, under its heading in `--help`.
_SECTIONS = {
    "Run work": {
        "run": "run",
        "enqueue": "enqueue",
        "status": "status",
        "logs": "waiting",
        "wait": "waiting",
        "why": "why",
    },
    "Manage": {
        "jobs": "jobs",
        "schedules": "schedules",
        "runs": "runs",
        "workflows": "workflows",
        "queues": "queues",
        "dlq": "dlq",
        "workers": "workers",
        "alerts": "alerts",
        "secrets": "secrets",
        "config": "config",
        "users": "people",
        "doctor": "doctor",
        "keys": "keys",
        "audit": "audit",
    },
    "Definitions as files": {
        "export": "files",
        "apply": "files",
        "import": "importing",
    },
    "On this machine": {
        "start": "lifecycle",
        "stop": "lifecycle",
        "worker": "worker",
        "migrate": "lifecycle",
        "backup": "backups",
        "restore": "backups",
        "token": "people",
        "login": "login",
        "logout": "login",
        "completion": "completion",
    },
}
_COMMANDS = {name: module for section in _SECTIONS.values() for name, module in section.items()}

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
        begin_start_up()
        if cmd_name not in _COMMANDS:
            return None
        module = import_module(f"taskflow.cli.commands.{_COMMANDS[cmd_name]}")
        return next(
            value
            for value in vars(module).values()
            if isinstance(value, click.Command) and value.name == cmd_name
        )

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, _COMMANDS))
        for heading, names in _SECTIONS.items():
            rows = [
                (name.ljust(width), command.get_short_help_str(formatter.width - width - 4))
                for name in names
                if (command := self.get_command(ctx, name))
            ]
            with formatter.section(heading):
                formatter.write_dl(rows)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly, as is usual before `| head`.
        except (TaskFlowError, OSError) as error:
            note(f"error: {error}")
            if isinstance(error, Unauthenticated) and ctx.invoked_subcommand != "login":
                note("Run `taskflow login`, or check TASKFLOW_TOKEN.")
            sys.exit(next((c for kind, c in _EXIT_CODES.items() if isinstance(error, kind)), 1))
        except KeyboardInterrupt:
            sys.exit(_INTERRUPTED)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="taskflow-jobs", message="taskflow %(version)s")
@config_option
def main() -> None:
    """Run jobs now or later, with retries, and lose none.

    \b
    taskflow start --detach
    taskflow run --wait -- make test
    taskflow status
    """
    # httpx would load a command line of its own, with rich and pygments: a quarter of our time.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    # Nothing needs collecting in a process that is ending.
    atexit.register(gc.freeze)
