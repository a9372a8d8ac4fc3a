"""Completion at the shell."""

import click
from click.shell_completion import BashComplete, FishComplete, ShellComplete, ZshComplete

_SHELLS: dict[str, type[ShellComplete]] = {
    "bash": BashComplete,
    "zsh": ZshComplete,
    "fish": FishComplete,
}


@click.command()
@click.argument("shell", type=click.Choice(list(_SHELLS)))
def completion(shell: str) -> None:
    """Print the script that completes commands, options and names.

    \b
    eval "$(taskflow completion bash)"     # in ~/.bashrc; likewise for zsh
    taskflow completion fish | source      # in config.fish
    """
    root = click.get_current_context().find_root().command
    click.echo(_SHELLS[shell](root, {}, "taskflow", "_TASKFLOW_COMPLETE").source())
