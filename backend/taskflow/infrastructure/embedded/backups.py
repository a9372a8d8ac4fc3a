"""Backs up a home's database and the key of its secrets, and restores them."""

import asyncio
import secrets
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias
from zipfile import ZipFile

import msgspec
from sqlalchemy import select, update

from taskflow.domain.errors import Conflict, NotFound, StartupError, Unavailable
from taskflow.infrastructure.cipher import KEY_FILE, key_id_of
from taskflow.infrastructure.embedded.account import server_account
from taskflow.infrastructure.embedded.archive import DUMP, MANIFEST, Manifest, reading, writing
from taskflow.infrastructure.embedded.binaries import find_postgres, major_version
from taskflow.infrastructure.embedded.cluster import FOLDER, Cluster
from taskflow.infrastructure.embedded.downloads import Report
from taskflow.infrastructure.embedded.home import attach
from taskflow.infrastructure.embedded.locks import sync_folder
from taskflow.infrastructure.embedded.logs import cause_in
from taskflow.infrastructure.embedded.servers import EmbeddedServers
from taskflow.infrastructure.instances import live_instances
from taskflow.infrastructure.postgres import schema
from taskflow.infrastructure.postgres.database import Database
from taskflow.infrastructure.postgres.pruning import PostgresPruning
from taskflow.infrastructure.postgres.tables import definitions
from taskflow.infrastructure.private_files import write_private

# Time to lengthen a retention that would otherwise remove what was just restored.
_PRUNING_PAUSE = 3600
_STAGE = "restoring-"

KeyState: TypeAlias = Literal["present", "absent", "unneeded"]


class Restored(NamedTuple):
    made_at: datetime
    key: KeyState
    """Whether the secrets' key is in the home or the settings."""
    previous: Path | None
    """A home that holds what was replaced."""


def back_up(home: Path, file: Path, *, with_key: bool, report: Report) -> KeyState:
    """Returns whether the secrets' key is in the file."""
    major = Cluster(home).major_version()
    if major is None:
        raise NotFound(f"there is no database in {home}: check TASKFLOW_HOME")
    with writing(file) as archive, _served(home, report) as url:
        made_at = datetime.now(UTC)
        command = [find_postgres(major, report) / "pg_dump", "--format=custom", "--compress=1", url]
        with (
            archive.open(DUMP, "w", force_zip64=True) as dump,
            _running(command, stdout=subprocess.PIPE) as process,
        ):
            shutil.copyfileobj(process.stdout, dump)
        # After the dump, since the first secret makes the key.
        key_ids = asyncio.run(_key_ids(url))
        key = _key_in(home) if with_key else None
        if key:
            archive.writestr(KEY_FILE, key)
        archive.writestr(MANIFEST, msgspec.json.encode(Manifest(1, made_at, major, key_ids)))
    return _state_of(key, key_ids)


def restore(
    home: Path, file: Path, *, replace: bool, secret_key: str | None, report: Report
) -> Restored:
    """The new data is built in a home of its own, and moved in only once it is whole."""
    with reading(file) as (archive, manifest), EmbeddedServers(home).vacated():
        if live_instances(home, "worker"):
            raise Conflict(f"workers are running on {home}: stop them with `taskflow worker stop`")
        own_key = _key_in(home)
        key = archive.read(KEY_FILE).decode() if KEY_FILE in archive.namelist() else own_key
        is_used = (home / FOLDER).exists() or own_key not in (None, key)
        if is_used and not replace:
            raise Conflict(f"{home} already has data: pass --replace to set it aside")
        for abandoned in home.glob(f"{_STAGE}*"):
            _discard(abandoned)
        stage = Path(tempfile.mkdtemp(prefix=_STAGE, dir=home))
        try:
            _load(stage, archive, manifest, report)
            previous = _move_in(home, stage, key if key != own_key else None, is_used)
        finally:
            _discard(stage)
    return Restored(manifest.made_at, _state_of(secret_key or key, manifest.key_ids), previous)


def _load(stage: Path, archive: ZipFile, manifest: Manifest, report: Report) -> None:
    servers = EmbeddedServers(stage, redis=False)
    bin_dir = find_postgres(None, report)
    if major_version(bin_dir / "postgres") < manifest.postgres:
        bin_dir = find_postgres(manifest.postgres, report)
    servers.postgres.bin_dir, url = bin_dir, servers.postgres.url
    options = "--single-transaction", "--no-owner", "--no-privileges", f"--dbname={url}"
    with servers, archive.open(DUMP) as dump:
        with _running([bin_dir / "pg_restore", *options], stdin=subprocess.PIPE) as process:
            shutil.copyfileobj(dump, process.stdin)
        asyncio.run(_renew(url))


def _move_in(home: Path, stage: Path, new_key: str | None, is_used: bool) -> Path | None:
    previous = None
    with ExitStack() as undo:

        def move(name: str, source: Path, target: Path) -> None:
            (source / name).rename(target / name)
            undo.callback((target / name).rename, source / name)
            sync_folder(target)

        if is_used:
            prefix = f"replaced-{datetime.now(UTC):%Y%m%d}-"
            previous = Path(tempfile.mkdtemp(prefix=prefix, dir=home))
            if (home / FOLDER).exists():
                move(FOLDER, home, previous)
            if own_key := _key_in(home):
                write_private(previous / KEY_FILE, own_key.encode())
                undo.callback(write_private, home / KEY_FILE, own_key.encode())
        # The key first, so that the database is never there without it.
        if new_key:
            write_private(home / KEY_FILE, new_key.encode())
        move(FOLDER, stage, home)
        undo.pop_all()
    return previous


def _discard(stage: Path) -> None:
    with EmbeddedServers(stage, redis=False).vacated():
        shutil.rmtree((stage / FOLDER).resolve(), ignore_errors=True)  # It may be a link.
        shutil.rmtree(stage)


@contextmanager
def _served(home: Path, report: Report) -> Iterator[str]:
    """The URL of the home's Postgres, which is started for the while if it is not running."""
    url = None
    with suppress(Unavailable):
        url = attach(home).database_url
    if url:
        yield url
    else:
        with EmbeddedServers(home, redis=False, report=report) as servers:
            yield servers.postgres.url


@contextmanager
def _running(command: list[Any], **pipes: Any) -> Iterator[Any]:
    with tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(
            command, stderr=errors, **pipes, **server_account().process_options()
        )
        # A program that stops reading has failed, and says why itself.
        with suppress(BrokenPipeError), process:
            yield process
        if process.wait() != 0:
            errors.seek(0)
            raise StartupError(
                f"{command[0].name} failed, and nothing was changed: {cause_in(errors.read())}"
            )


async def _key_ids(url: str) -> list[str]:
    database = Database(url)
    try:
        return await database.scalars(select(definitions.secrets.c.key_id).distinct())
    finally:
        await database.close()


async def _renew(url: str) -> None:
    database = Database(url)
    try:
        await schema.migrate(database)
        # Run IDs from after the backup will be used again. With a new ID of its own, the
        # installation shares neither Redis keys nor webhook IDs with the one that used them.
        await database.execute(update(definitions.installation).values(id=secrets.token_hex(6)))
        await PostgresPruning(database).keep_turn(_PRUNING_PAUSE)
    finally:
        await database.close()


def _key_in(home: Path) -> str | None:
    file = home / KEY_FILE
    return file.read_text().strip() if file.exists() else None


def _state_of(key: str | None, needed: list[str]) -> KeyState:
    if not needed:
        return "unneeded"
    return "present" if key and needed == [key_id_of(key)] else "absent"
