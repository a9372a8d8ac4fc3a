"""A backup's file: a zip of a manifest, Postgres's own dump, and perhaps the secrets' key."""

import os
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Literal

import msgspec

from taskflow.domain.errors import InvalidInput
from taskflow.infrastructure.embedded.locks import sync_folder

MANIFEST = "taskflow-backup.json"
DUMP = "database.dump"


class Manifest(msgspec.Struct, rename="camel"):
    format: Literal[1]
    made_at: datetime
    postgres: int
    """The major version. An older one cannot read the dump."""
    key_ids: list[str]
    """Of the keys that its secrets are encrypted with."""


@contextmanager
def writing(file: Path) -> Iterator[zipfile.ZipFile]:
    """Only its owner can ever read it, and it replaces an earlier backup only once it is whole."""
    if not file.parent.is_dir():
        raise InvalidInput("", f"there is no folder {file.parent}")
    if file.exists() and not _is_backup(file):
        raise InvalidInput("", f"{file} exists and is not a TaskFlow backup: choose another name")
    descriptor, draft = tempfile.mkstemp(prefix=f".{file.name}.", dir=file.parent)
    try:
        with os.fdopen(descriptor, "wb") as output:
            with zipfile.ZipFile(output, "w") as archive:
                yield archive
            output.flush()
            os.fsync(descriptor)
        Path(draft).replace(file)
        sync_folder(file.parent)
    finally:
        Path(draft).unlink(missing_ok=True)


@contextmanager
def reading(file: Path) -> Iterator[tuple[zipfile.ZipFile, Manifest]]:
    """Every byte has been checked by the time that this yields."""
    refusal = f"{file} is not a TaskFlow backup, or is cut short or damaged"
    if not _is_backup(file):
        raise InvalidInput("", refusal)
    with zipfile.ZipFile(file) as archive:
        try:
            if archive.testzip():
                raise InvalidInput("", refusal)
            manifest = msgspec.json.decode(archive.read(MANIFEST), type=Manifest)
        except (EOFError, RuntimeError, msgspec.DecodeError) as error:
            raise InvalidInput("", f"{refusal}, or is from a newer TaskFlow") from error
        yield archive, manifest


def _is_backup(file: Path) -> bool:
    if not file.is_file():
        return False
    try:
        with zipfile.ZipFile(file) as archive:
            return {MANIFEST, DUMP} <= set(archive.namelist())
    except (zipfile.BadZipFile, NotImplementedError, UnicodeDecodeError):
        return False
