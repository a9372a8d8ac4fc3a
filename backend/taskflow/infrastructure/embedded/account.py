"""The user that the servers run as: the caller, unless that is root, which Postgres refuses."""

import os
import pwd
import shutil
import subprocess
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from taskflow.domain.errors import StartupError
from taskflow.infrastructure.embedded.locks import locked

DEDICATED_USER = "taskflow-db"
SHARED_USER = "nobody"

# The servers see none of the caller's variables: those hold secrets, and PG* would steer them.
ENVIRONMENT = {"PATH": os.defpath, "LC_ALL": "C", "TZ": "UTC"}


class Account(NamedTuple):
    uid: int
    gid: int

    @property
    def is_caller(self) -> bool:
        return self.uid == os.geteuid()

    def process_options(self) -> dict[str, Any]:
        """Arguments for `subprocess` that run a program as this account."""
        options: dict[str, Any] = {"env": ENVIRONMENT, "cwd": "/", "umask": 0o077}
        if not self.is_caller:
            options.update(user=self.uid, group=self.gid, extra_groups=[])
        return options

    def take_over(self, folder: Path) -> None:
        """Own `folder` and all in it. A volume that is moved to another machine needs this."""
        if self.is_caller or folder.stat().st_uid == self.uid:
            return
        for _, folders, files, parent in os.fwalk(folder):
            for name in folders + files:
                os.chown(name, self.uid, self.gid, dir_fd=parent, follow_symlinks=False)
        # Last, so that an interrupted pass is repeated.
        os.chown(folder, self.uid, self.gid)


@cache
def server_account() -> Account:
    if os.geteuid() != 0:
        return Account(os.geteuid(), os.getegid())
    account = _find(DEDICATED_USER) or _create_dedicated() or _find(SHARED_USER)
    if account is None:
        raise StartupError(
            f"Postgres cannot run as root: create a user named {DEDICATED_USER}, "
            "or start TaskFlow as another user."
        )
    return account


def _find(name: str) -> Account | None:
    try:
        entry = pwd.getpwnam(name)
    except KeyError:
        return None
    return Account(entry.pw_uid, entry.pw_gid)


def _create_dedicated() -> Account | None:
    useradd = shutil.which("useradd", path="/usr/sbin:/sbin:/usr/bin")
    if useradd is None:
        return None
    options = ["--system", "--user-group", "--home-dir", "/nonexistent", "--shell", "/bin/false"]
    # Of two first starts, the one whose useradd fails must find the other's finished account.
    with locked(Path("/var/run")):
        subprocess.run([useradd, *options, DEDICATED_USER], capture_output=True, check=False)
    return _find(DEDICATED_USER)
