"""People, and the counts of failed logins and of requests."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

from sqlalchemy import delete, func, insert, select, update

from taskflow.application.ports.users import Account
from taskflow.domain.documents import is_id
from taskflow.domain.users import Role, User
from taskflow.infrastructure.postgres.database import AnyRow, Database
from taskflow.infrastructure.postgres.tables.definitions import installation
from taskflow.infrastructure.postgres.tables.people import throttles, users

_HIT = """
INSERT INTO taskflow.throttles AS old (key, hits, resets_at)
VALUES ($1, 1, now() + $3::int * interval '1 s')
ON CONFLICT (key) DO UPDATE SET
    hits = CASE WHEN old.resets_at < now() THEN 1 ELSE old.hits + 1 END,
    resets_at = CASE WHEN old.resets_at < now() THEN excluded.resets_at ELSE old.resets_at END
    WHERE old.hits < $2 OR old.resets_at < now()
RETURNING hits
"""

# In key order, or two servers could deadlock.
_ADD = """
INSERT INTO taskflow.throttles AS old (key, hits, resets_at)
SELECT key, hits, now() + $3::int * interval '1 s'
FROM unnest($1::text[], $2::int[]) AS new (key, hits) ORDER BY key
ON CONFLICT (key) DO UPDATE SET hits = old.hits + excluded.hits
RETURNING key, hits
"""


def _account(row: AnyRow) -> Account:
    user = User(str(row.id), row.email, Role(row.role), row.created_at)
    return Account(user, row.password_hash, row.credential_version)


class PostgresUserStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    @asynccontextmanager
    async def changing(self) -> AsyncIterator[None]:
        async with self._database.transaction():
            await self._database.execute(select(installation.c.id).with_for_update())
            yield

    async def find(self, reference: str) -> Account | None:
        if not reference.isprintable():
            return None
        match = users.c.id == int(reference) if is_id(reference) else users.c.email == reference
        row = (await self._database.execute(select(users).where(match))).first()
        return _account(row) if row else None

    async def page(self, after: int, limit: int) -> list[User]:
        later = select(users).where(users.c.id > after).order_by(users.c.id).limit(limit)
        return [_account(row).user for row in await self._database.execute(later)]

    async def count_admins(self) -> int:
        return int(await self._database.scalar(select(func.count()).where(users.c.role == "admin")))

    async def add(self, email: str, password_hash: str, role: Role) -> Account:
        row = insert(users).values(email=email, password_hash=password_hash, role=role)
        return _account((await self._database.execute(row.returning(users))).one())

    async def update(self, user_id: str, role: Role, password_hash: str | None) -> Account:
        change = update(users).where(users.c.id == int(user_id)).values(role=role)
        if password_hash:
            version = users.c.credential_version + 1
            change = change.values(password_hash=password_hash, credential_version=version)
        return _account((await self._database.execute(change.returning(users))).one())

    async def remove(self, user_id: str) -> None:
        await self._database.execute(delete(users).where(users.c.id == int(user_id)))


class PostgresThrottle:
    """Kept in Postgres, so that it holds across servers and while Redis is away."""

    def __init__(self, database: Database) -> None:
        self._database = database

    async def hit(self, key: str, limit: int, window: int) -> int:
        if await self._database.hot(_HIT, key, limit, window):
            return 0
        left = func.extract("epoch", throttles.c.resets_at - func.now())
        return max(
            1, int(await self._database.scalar(select(left).where(throttles.c.key == key)) or 0)
        )

    async def add(self, hits: Mapping[str, int], lifetime: int) -> dict[str, int]:
        rows = await self._database.hot(_ADD, list(hits), list(hits.values()), lifetime)
        return {row["key"]: row["hits"] for row in rows}

    async def refund(self, key: str) -> None:
        counted = update(throttles).where(throttles.c.key == key, throttles.c.hits > 0)
        await self._database.execute(counted.values(hits=throttles.c.hits - 1))

    async def prune(self) -> None:
        await self._database.execute(delete(throttles).where(throttles.c.resets_at < func.now()))
