"""Where a home's sockets live. Whoever can enter that folder is trusted by both servers."""

import hashlib
import os
import socket
import stat
from contextlib import suppress
from pathlib import Path

from taskflow.domain.errors import StartupError


def socket_folder(home: Path) -> Path:
    """A short, plain path: a socket's may not exceed about 100 bytes, and it goes into URLs."""
    user = os.geteuid()
    digest = hashlib.sha256(b"%d:%b" % (user, os.fsencode(home))).hexdigest()[:16]
    # Not $TMPDIR or $XDG_RUNTIME_DIR, which differ between one user's shells and services.
    return Path("/var/run" if user == 0 else "/tmp", f"taskflow-{digest}")


def make_socket_folder(folder: Path, uid: int, gid: int) -> None:
    with suppress(FileExistsError):
        folder.mkdir(mode=0o700)
    found = folder.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid not in (uid, os.geteuid()):
        raise StartupError(
            f"{folder} is needed for private sockets but is not TaskFlow's own folder: "
            "remove it, or set TASKFLOW_HOME to another folder."
        )
    folder.chmod(0o700)
    if found.st_uid != uid:
        os.chown(folder, uid, gid)


def is_listening(path: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as client:
        client.settimeout(1)
        try:
            client.connect(str(path))
        except (FileNotFoundError, ConnectionRefusedError):
            return False
        except (BlockingIOError, TimeoutError):
            pass  # Its backlog is full: busy, but there.
    return True
