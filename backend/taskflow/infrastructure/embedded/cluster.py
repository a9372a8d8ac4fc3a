"""Postgres's files in a home: creating them, and letting the servers' account reach them."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from taskflow.domain.errors import StartupError
from taskflow.infrastructure.embedded.account import server_account
from taskflow.infrastructure.embedded.downloads import Report
from taskflow.infrastructure.embedded.locks import opened, sync_folder
from taskflow.infrastructure.embedded.logs import cause_in

ROLE = DATABASE = "taskflow"
FOLDER = "postgres"

# On Linux a path through here leads into an open folder without crossing the folder's parents.
OPEN_FILES = Path("/proc/self/fd")
# Elsewhere, root's clusters must live outside their homes, which are closed to other users.
OUTSIDE_HOMES = Path("/var/lib/taskflow-postgres")

INITDB_OPTIONS = (
    f"--username={ROLE}",
    "--encoding=UTF8",
    "--locale=C",
    "--auth-local=trust",
    "--auth-host=reject",
)


class Cluster:
    def __init__(self, home: Path) -> None:
        self._folder = home / FOLDER
        self.data = self._folder / "data"
        self._pid_file = self.data / "postmaster.pid"

    def major_version(self) -> int | None:
        """None until the cluster has been created."""
        if not self.data.exists():
            return None
        version_file = self.data / "PG_VERSION"
        try:
            return int(version_file.read_text())
        except (FileNotFoundError, ValueError) as error:
            raise StartupError(
                f"{version_file} is missing or damaged: restore the home from a backup, "
                "or set TASKFLOW_HOME to another folder."
            ) from error

    def prepare(self, bin_dir: Path, report: Report) -> None:
        """Make the data ready for a server, whatever state the last one left it in."""
        self._make_folder()
        if not self.data.exists():
            report(f"Creating the database in {self._folder}")
            self._create(bin_dir)
        server_account().take_over(self.data)
        self.data.chmod(0o700)
        self._disown_pid_file()

    @contextmanager
    def reachable(self, child: Path) -> Iterator[tuple[Path, list[int]]]:
        """The servers' account's path to `child`, and the descriptors that it must inherit."""
        if server_account().is_caller or not OPEN_FILES.exists():
            yield child.resolve(), []
        else:
            with opened(self._folder) as descriptor:
                yield OPEN_FILES / str(descriptor) / child.name, [descriptor]

    def is_served_by(self, pid: int | None) -> bool:
        """Read the state as pg_ctl does. The socket opens earlier, during crash recovery."""
        try:
            lines = self._pid_file.read_bytes().splitlines()
        except FileNotFoundError:
            return False
        return len(lines) >= 8 and lines[0] == str(pid).encode() and lines[7].strip() == b"ready"

    def _make_folder(self) -> None:
        if not os.path.lexists(self._folder):
            if server_account().is_caller or OPEN_FILES.exists():
                self._folder.mkdir()
            else:
                OUTSIDE_HOMES.mkdir(exist_ok=True)
                OUTSIDE_HOMES.chmod(0o711)
                # Only the link knows this name, so a home that is made anew starts empty.
                self._folder.symlink_to(tempfile.mkdtemp(dir=OUTSIDE_HOMES))
        if self._folder.stat().st_uid != os.geteuid():
            raise StartupError(
                f"{self._folder} belongs to another user: start TaskFlow as that user, "
                "or set TASKFLOW_HOME to another folder."
            )
        self._folder.chmod(0o700 if server_account().is_caller else 0o711)

    def _create(self, bin_dir: Path) -> None:
        """Build the cluster aside and rename it, so that one that exists is complete."""
        for abandoned in self._folder.glob("partial-*"):
            shutil.rmtree(abandoned, ignore_errors=True)
        # A fresh name, because the initdb of a killed start may still be writing to its own.
        partial = Path(tempfile.mkdtemp(prefix="partial-", dir=self._folder))
        server_account().take_over(partial)
        with self.reachable(partial) as (path, descriptors):
            _run([bin_dir / "initdb", "-D", path, *INITDB_OPTIONS], descriptors)
            _run(
                [bin_dir / "postgres", "--single", "-D", path, "--exit_on_error=on", "postgres"],
                descriptors,
                script=f"CREATE DATABASE {DATABASE}\n",
            )
        partial.rename(self.data)
        for folder in (self._folder, self._folder.parent):
            sync_folder(folder)

    def _disown_pid_file(self) -> None:
        """Keep a stale PID, which may now be another process's, from blocking the start.

        Postgres disregards its parent's PID there. Deleting the file instead would also skip its
        check for processes that still use this data, the last guard against two servers on it.
        """
        with suppress(FileNotFoundError):
            descriptor = os.open(self._pid_file, os.O_RDWR | os.O_NOFOLLOW)
            with os.fdopen(descriptor, "r+b") as pid_file:
                _, _, rest = pid_file.read().partition(b"\n")
                pid_file.seek(0)
                pid_file.write(b"%d\n%b" % (os.getpid(), rest))
                pid_file.truncate()


def _run(command: list[str | Path], descriptors: list[int], script: str = "") -> None:
    result = subprocess.run(
        command,
        input=script.encode(),
        capture_output=True,
        pass_fds=descriptors,
        check=False,
        **server_account().process_options(),
    )
    if result.returncode != 0:
        raise StartupError(
            f"Could not create the database ({cause_in(result.stderr)}): "
            "fix that, or set TASKFLOW_DATABASE_URL."
        )
