"""Checks that the database is one this code understands, and migrates it."""

from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Connection, func, select, text

import taskflow
from taskflow.domain.errors import StartupError
from taskflow.infrastructure.postgres.database import Database
from taskflow.infrastructure.postgres.pool import Lease
from taskflow.infrastructure.postgres.tables.base import SCHEMA
from taskflow.infrastructure.postgres.tables.definitions import installation

MIGRATIONS = Path(taskflow.__file__).parent / "migrations"
# Revisions are numbered, so the files say which is newest and Alembic loads only when needed.
LATEST = max(int(file.name[:4]) for file in (MIGRATIONS / "versions").glob("[0-9]*.py"))

_MIGRATION_LOCK = int.from_bytes(b"taskflow")
_OLDEST_POSTGRES = 14


class Installation(NamedTuple):
    id: str
    signing_key: str
    setup_token: str
    callback_secret: str


async def migrate(database: Database) -> bool:
    """Returns whether there was anything to do. Any number of processes may try at once."""
    # One connection does it all: behind a pooler, those who wait for the lock may hold the rest.
    async with database.connection() as lease:
        if await _revision(lease) == LATEST:
            return False
        _check_server(lease.driver.get_server_version().major, lease.driver.get_settings())
        async with lease.driver.transaction():
            await lease.lift_deadlines()
            await lease.driver.execute("SELECT pg_advisory_xact_lock($1)", _MIGRATION_LOCK)
            if await _revision(lease) == LATEST:
                return False
            await lease.core.run_sync(_upgrade)
    return True


async def read_installation(database: Database) -> Installation:
    async with database.connection() as lease:
        revision = await _revision(lease)
    if revision < LATEST:
        raise StartupError("the database is not set up for this version: run `taskflow migrate`")
    columns = installation.c[Installation._fields]
    return Installation(*(await database.execute(select(*columns))).one())


async def _revision(lease: Lease) -> int:
    if not await lease.core.scalar(select(func.to_regclass(f"{SCHEMA}.alembic_version"))):
        return 0
    revision = await lease.core.scalar(text(f"SELECT version_num FROM {SCHEMA}.alembic_version"))
    if revision and not (revision.isdigit() and int(revision) <= LATEST):
        raise StartupError(
            f"the database has schema {revision}, newer than this TaskFlow's {LATEST:04}: "
            "upgrade TaskFlow"
        )
    return int(revision or 0)


def _check_server(major: int, settings: object) -> None:
    if major < _OLDEST_POSTGRES:
        raise StartupError(f"this is Postgres {major}; TaskFlow needs {_OLDEST_POSTGRES} or later")
    if (encoding := getattr(settings, "server_encoding", None)) != "UTF8":
        raise StartupError(f"the database's encoding is {encoding}: create one with ENCODING UTF8")


def _upgrade(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, "head")
