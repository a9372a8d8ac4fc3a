"""Secrets, which arrive and leave encrypted."""

from collections.abc import Collection

from sqlalchemy import delete, func, select
from sqlalchemy.dialects.postgresql import insert

from taskflow.application.ports.definitions import Sealed
from taskflow.domain.secrets import Secret
from taskflow.infrastructure.postgres.database import Database
from taskflow.infrastructure.postgres.tables.definitions import secrets

_SHOWN = secrets.c["name", "updated_at"]


class PostgresSecretStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def page(self, after: str, limit: int) -> list[Secret]:
        later = select(*_SHOWN).where(secrets.c.name > after).order_by(secrets.c.name)
        return await self._database.structs(later.limit(limit), Secret)

    async def sealed(self, names: Collection[str]) -> dict[str, Sealed]:
        rows = await self._database.execute(select(secrets).where(secrets.c.name.in_(names)))
        return {row.name: Sealed(row.key_id, row.sealed) for row in rows}

    async def key_ids(self) -> dict[str, str]:
        rows = await self._database.execute(select(secrets.c.name, secrets.c.key_id))
        return {row.name: row.key_id for row in rows}

    async def put(self, name: str, sealed: Sealed) -> Secret:
        values = {"key_id": sealed.key_id, "sealed": sealed.data, "updated_at": func.now()}
        row = insert(secrets).values(name=name, **values)
        upsert = row.on_conflict_do_update(index_elements=["name"], set_=values)
        return (await self._database.structs(upsert.returning(*_SHOWN), Secret))[0]

    async def remove(self, name: str) -> bool:
        removal = delete(secrets).where(secrets.c.name == name)
        return bool((await self._database.execute(removal)).rowcount)
