"""The folder that holds one installation. Every CLI call imports this, so keep it light."""

import json
import os
from pathlib import Path
from typing import NamedTuple

from taskflow.domain.errors import StartupError, Unavailable
from taskflow.infrastructure.embedded.sockets import is_listening

ADDRESS_FILE = "servers.json"


class Addresses(NamedTuple):
    """None stands for a server that is not embedded."""

    database_url: str | None
    redis_url: str | None


def default_home() -> Path:
    if os.geteuid() == 0:
        return Path("/var/lib/taskflow")
    import platformdirs

    return platformdirs.user_data_path("taskflow")


def prepare_home(home: Path) -> None:
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        # A folder that is already in use may be /tmp or /srv: closing it would break others.
        if not any(home.iterdir()):
            home.chmod(0o700)
    except OSError as error:
        raise StartupError(
            f"Cannot use {home} as the home ({error.strerror}): "
            "set TASKFLOW_HOME to a folder of your own."
        ) from error


def attach(home: Path) -> Addresses:
    """The URLs of the embedded servers that are running on `home`."""
    try:
        record = json.loads((home / ADDRESS_FILE).read_bytes())
        probe = Path(record["probe"])
        # The record outlives a crash, and after a reboot anyone could have made that folder.
        if probe.parent.lstat().st_uid == record["owner"] and is_listening(probe):
            return Addresses(*record["addresses"])
    except PermissionError as error:
        raise Unavailable(
            f"{home} belongs to another user: run this as the user who runs `taskflow start`."
        ) from error
    except (FileNotFoundError, NotADirectoryError, ValueError):
        pass
    raise Unavailable(f"The embedded servers of {home} are not running: run `taskflow start`.")


def publish(home: Path, addresses: Addresses, probe: Path) -> None:
    """Let `attach` find the servers for as long as the socket `probe` answers."""
    record = {"addresses": addresses, "probe": str(probe), "owner": probe.parent.lstat().st_uid}
    (home / ADDRESS_FILE).write_text(json.dumps(record))


def withdraw(home: Path) -> None:
    (home / ADDRESS_FILE).unlink(missing_ok=True)
