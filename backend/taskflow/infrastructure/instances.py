"""The servers and workers that are running on a home, for the CLI to find."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, TypeAlias

import msgspec

from taskflow.domain.errors import Unavailable
from taskflow.infrastructure.private_files import write_private

Kind: TypeAlias = Literal["server", "worker"]


class Instance(msgspec.Struct):
    kind: Kind
    pid: int
    url: str | None = None
    token: str | None = None


class Registration:
    """Its lock goes when the process does, so a leftover file never names a reused PID."""

    def __init__(self, home: Path, kind: Kind) -> None:
        self._kind = kind
        self._path = home / "running" / f"{kind}-{os.getpid()}"

    @contextmanager
    def held(self) -> Iterator[None]:
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.describe(None, None)
        with self._path.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            try:
                yield
            finally:
                _remove(self._path)

    def describe(self, url: str | None, token: str | None) -> None:
        record = msgspec.json.encode(Instance(self._kind, os.getpid(), url, token))
        write_private(self._path.with_suffix(".json"), record)


def live_instances(home: Path, kind: Kind) -> list[Instance]:
    found = []
    for path in sorted((home / "running").glob(f"{kind}-*.lock")):
        with suppress(FileNotFoundError), path.open() as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                record = path.with_suffix(".json").read_bytes()
                found.append(msgspec.json.decode(record, type=Instance))
    return found


def local_server(home: Path) -> tuple[str, str]:
    """The URL of a server on this home, and its admin token."""
    for server in live_instances(home, "server"):
        if server.url and server.token:
            return server.url, server.token
    raise Unavailable(
        f"no server is running on {home}: run `taskflow start`, or set TASKFLOW_URL to a remote one"
    )


def _remove(path: Path) -> None:
    path.with_suffix(".json").unlink(missing_ok=True)
    path.with_suffix(".lock").unlink(missing_ok=True)
