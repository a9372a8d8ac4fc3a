"""A standalone worker on this machine."""

import os
import sys
from pathlib import Path
from typing import Any

import click

from taskflow.cli import units
from taskflow.cli.background import detach
from taskflow.cli.commands.lifecycle import process_options, stop_instances, worker_settings
from taskflow.cli.commands.workers import logs
from taskflow.cli.output import confirm, counted, json_option, note, plain, print_json, yes_option
from taskflow.cli.session import config_option, current_settings
from taskflow.infrastructure.embedded.home import prepare_home
from taskflow.infrastructure.health_reports import health_of_workers
from taskflow.infrastructure.private_files import write_private
from taskflow.settings import Settings


@click.group(invoke_without_command=True, subcommand_metavar="[COMMAND]")
@worker_settings
@process_options
def worker(reload: bool, detached: bool, **flags: Any) -> None:
    """Run a worker by itself.

    \b
    taskflow worker --app jobs:app --queues mail --concurrency 50
    taskflow worker --allow-commands --detach
    taskflow worker logs -f
    """
    if command := click.get_current_context().invoked_subcommand:
        if reload or detached or any(value is not None for value in flags.values()):
            raise click.UsageError(f"Options go after `{command}`.")
        return
    settings = current_settings(**flags)
    on_ready = detach(settings.home, "worker") if detached else lambda: None
    from taskflow.cli.processes.worker import run_worker

    run_worker(settings, reload=reload, on_ready=on_ready)


worker.add_command(logs)


@worker.command()
@config_option
def stop() -> None:
    """Drain and stop the standalone workers of this home."""
    settings = current_settings()
    count = stop_instances(settings, "worker")
    note(f"Stopped {counted(count, 'worker')}." if count else f"No worker runs on {settings.home}.")


@worker.command()
@config_option
@json_option
def health(as_json: bool) -> None:
    """Exit with 0 if this home's workers make progress, else with 1.

    It needs no port and no connection, which suits a container's health check.
    """
    home = current_settings().home
    workers = health_of_workers(home)
    is_healthy = bool(workers) and not any(each.problems for each in workers)
    if as_json:
        print_json({"healthy": is_healthy, "workers": workers})
    elif not workers:
        note(f"No worker runs on {home}. One that cannot write there cannot be checked.")
    else:
        for each in workers:
            click.echo(plain(f"PID {each.pid}: {'; '.join(each.problems) or 'healthy'}"))
    sys.exit(0 if is_healthy else 1)


@worker.command()
@worker_settings
@click.option("--print", "only_print", is_flag=True, help="Show the units, and write nothing.")
@click.option(
    "--unit-dir",
    type=click.Path(file_okay=False, path_type=Path),
    help="[default: systemd's, for this user]",
)
@yes_option
def install_units(only_print: bool, unit_dir: Path | None, yes: bool, **flags: Any) -> None:
    """Write systemd units for a worker and a server.

    They run in this directory, with the settings and the PATH that are in force here.

    \b
    taskflow worker install-units --app jobs:app --allow-commands
    """
    settings = current_settings(**flags)
    folder = unit_dir or units.unit_folder()
    files = {folder / name: text for name, text in units.units(settings).items()}
    if only_print:
        click.echo("\n".join(f"# {path}\n{text}" for path, text in files.items()), nl=False)
        return
    if any(path.exists() for path in files):
        confirm(f"Replace the units in {folder}?", yes)
    prepare_home(settings.home)
    environment = units.environment_file(settings)
    write_private(environment, os.fsencode(units.environment_text(_variables(settings))))
    folder.mkdir(parents=True, exist_ok=True)
    for path, text in files.items():
        path.write_text(text)
    systemctl = "systemctl" if units.is_system_wide() else "systemctl --user"
    wanted = [units.WORKER_UNIT] if settings.database_url else [path.name for path in files]
    note(f"Wrote {' and '.join(map(str, files))}. Their settings are in {environment}. Next:")
    note(f"  {systemctl} daemon-reload\n  {systemctl} enable --now {' '.join(wanted)}")
    if not units.is_system_wide():
        note("  loginctl enable-linger    # to go on after you log out")


def _variables(settings: Settings) -> dict[str, str]:
    """What differs from the defaults, so that those of later versions still apply."""
    usual = Settings().as_environment()
    chosen = {name: v for name, v in settings.as_environment().items() if usual.get(name) != v}
    path = os.environ.get("PATH", os.defpath)
    return chosen | {"TASKFLOW_HOME": str(settings.home), "PATH": path}
