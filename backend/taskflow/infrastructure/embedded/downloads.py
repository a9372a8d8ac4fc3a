"""The cache of downloaded servers, shared by all of a user's homes."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import platformdirs

from taskflow.domain.errors import StartupError
from taskflow.infrastructure.embedded.locks import locked

Report = Callable[[str], None]

CHANNEL = "conda-forge"


class DownloadFailed(Exception):
    pass


def cache_folder() -> Path:
    if os.geteuid() == 0:
        return Path("/var/cache/taskflow-servers")  # Their account cannot enter root's home.
    return platformdirs.user_cache_path("taskflow-servers")


def download(spec: str, *, folder: str, title: str, setting: str, report: Report) -> Path:
    """The `bin` folder of the package `spec`, which is fetched unless the cache has it."""
    cache = cache_folder()
    prefix = cache / folder
    if prefix.exists():
        return prefix / "bin"
    try:
        cache.mkdir(parents=True, exist_ok=True)
        cache.chmod(0o755)
        with locked(cache, lambda: report("Waiting for another download to finish")) as lock:
            if not prefix.exists():
                report(f"Downloading {title} from conda-forge into {cache}, once")
                _install(spec, prefix, lock, lambda line: report(f"{title}: {line}"))
    except (DownloadFailed, OSError) as error:
        raise StartupError(
            f"Could not download {title} ({error}): check the network and the disk and try "
            f"again, install {title} yourself, or set {setting}."
        ) from error
    return prefix / "bin"


def _install(spec: str, prefix: Path, lock: int, report: Report) -> None:
    """Build the installation aside and rename it, so that one that exists is complete."""
    scratch = prefix.with_name("partial")
    shutil.rmtree(scratch, ignore_errors=True)
    try:
        _run_installer([CHANNEL, spec, str(scratch), str(prefix)], lock, report)
        (scratch / prefix.name).rename(prefix)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _run_installer(arguments: list[str], lock: int, report: Report) -> None:
    # In a process of its own, rattler's memory, threads and event loop end with the download.
    with (
        tempfile.TemporaryFile("w+", errors="replace") as errors,
        subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.installer", *arguments],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
            umask=0o022,
            pass_fds=[lock],  # Should it outlive us, the next download waits for it.
        ) as installer,
    ):
        assert installer.stdout is not None
        try:
            for line in installer.stdout:
                report(line.strip())
        except BaseException:
            installer.kill()
            raise
        if status := installer.wait():
            errors.seek(0)
            lines = errors.read().strip().splitlines()
            raise DownloadFailed(lines[-1] if lines else f"exit status {status}")
