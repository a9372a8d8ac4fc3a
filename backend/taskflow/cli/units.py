"""systemd units that run TaskFlow as it is set up in this shell."""

import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from taskflow.settings import Settings

SERVER_UNIT = "taskflow.service"
WORKER_UNIT = "taskflow-worker.service"

# KillMode=mixed signals only the supervisor, which drains its own children.
_UNIT = """\
[Unit]
Description={description}
After={after}
StartLimitIntervalSec=0

[Service]
Type=exec
WorkingDirectory={folder}
EnvironmentFile={environment_file}
ExecStart={command}
Restart=on-failure
RestartSec=2
KillMode=mixed
TimeoutStopSec={stop_time}

[Install]
WantedBy={target}
"""
# After the drain, runs are interrupted and the embedded servers stopped.
_TIME_TO_STOP = 60


def is_system_wide() -> bool:
    return os.geteuid() == 0


def unit_folder() -> Path:
    if is_system_wide():
        return Path("/etc/systemd/system")
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "systemd/user"


def environment_file(settings: Settings) -> Path:
    """Anyone can read a unit, and the settings hold passwords."""
    return settings.home / "systemd.env"


def environment_text(variables: Mapping[str, str]) -> str:
    return "".join(f"{name}={_quoted(value)}\n" for name, value in variables.items())


def units(settings: Settings) -> dict[str, str]:
    def unit(description: str, after: str, arguments: Sequence[str]) -> str:
        program = _quoted(str(Path(sys.argv[0]).absolute()))
        return _UNIT.format(
            description=description,
            after=after,
            folder=_literal(Path.cwd()),
            environment_file=_literal(environment_file(settings)),
            command=" ".join([_literal(program), *arguments]),
            stop_time=round(settings.drain_time) + _TIME_TO_STOP,
            target="multi-user.target" if is_system_wide() else "default.target",
        )

    return {
        SERVER_UNIT: unit("TaskFlow server", "network.target", ["start", "--no-worker"]),
        WORKER_UNIT: unit("TaskFlow worker", f"network.target {SERVER_UNIT}", ["worker"]),
    }


def _quoted(text: str) -> str:
    return '"{}"'.format(text.replace("\\", "\\\\").replace('"', '\\"'))


def _literal(text: str | Path) -> str:
    return str(text).replace("%", "%%")
