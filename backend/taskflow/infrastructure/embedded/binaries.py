"""Finds server programs on the machine, and has them downloaded when there are none."""

import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from taskflow.infrastructure.embedded.account import server_account
from taskflow.infrastructure.embedded.downloads import Report, download

OLDEST_POSTGRES = 14
OLDEST_REDIS = 7
# The major version that a new home gets when the machine has no Postgres.
DOWNLOADED_POSTGRES = 18

# Where Debian, Red Hat and Homebrew put servers that may not be on PATH.
USUAL_FOLDERS = (
    "usr/lib/postgresql/*/bin",
    "usr/pgsql-*/bin",
    "opt/homebrew/opt/postgresql*/bin",
    "usr/local/opt/postgresql*/bin",
    "opt/homebrew/bin",
    "usr/local/bin",
    "usr/bin",
)


def find_postgres(major: int | None, report: Report) -> Path:
    """The `bin` folder of that major version, or of any supported one for None."""
    for program in _installed("postgres"):
        # PATH often holds a lone link to the program, and not the rest of its installation.
        folder = program.resolve().parent
        if not (folder / "initdb").exists():
            continue
        found = major_version(folder / "postgres")
        if found >= OLDEST_POSTGRES and major in (None, found):
            return folder
    major = major or DOWNLOADED_POSTGRES
    return download(
        f"postgresql {major}.*",
        folder=f"postgresql-{major}",
        title=f"Postgres {major}",
        setting="TASKFLOW_DATABASE_URL",
        report=report,
    )


def find_redis(report: Report) -> Path:
    for program in (*_installed("valkey-server"), *_installed("redis-server")):
        if major_version(program) >= OLDEST_REDIS:
            return program
    folder = download(
        f"valkey-server >={OLDEST_REDIS}",
        folder="valkey",
        title="Valkey",
        setting="TASKFLOW_REDIS_URL",
        report=report,
    )
    return folder / "valkey-server"


def _installed(name: str) -> Iterator[Path]:
    folders = [Path(entry).absolute() for entry in os.get_exec_path() if entry]
    for pattern in USUAL_FOLDERS:
        folders += sorted(Path("/").glob(pattern), reverse=True)
    return (folder / name for folder in folders if os.access(folder / name, os.X_OK))


def major_version(program: Path) -> int:
    """Zero when the servers' account cannot run it, as with a program in root's home."""
    try:
        answer = subprocess.run(
            [program, "--version"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=10,
            check=True,
            **server_account().process_options(),
        )
    except (OSError, subprocess.SubprocessError):
        return 0
    version = re.search(rb"(?:\(PostgreSQL\) | v=)(\d+)", answer.stdout)
    return int(version[1]) if version else 0
