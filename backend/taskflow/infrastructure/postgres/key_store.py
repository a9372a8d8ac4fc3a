"""API keys."""

from collections.abc import Collection

from sqlalchemy import Executable, Text, case, func, literal_column, select, update
from sqlalchemy.dialects.postgresql import ARRAY, insert

from taskflow.domain.documents import is_id
from taskflow.domain.keys import ApiKey, NewKey
from taskflow.domain.users import Actor, Role
from taskflow.infrastructure.postgres.database import Database
from taskflow.infrastructure.postgres.expressions import as_text
from taskflow.infrastructure.postgres.tables.people import api_keys

_ACTIVE = """
SELECT digest, id, name, role, job_ids,
    coalesce(last_used_at < now() - interval '1 minute', true) AS is_use_news
FROM taskflow.api_keys
WHERE digest = ANY($1::bytea[]) AND revoked_at IS NULL AND coalesce(expires_at > now(), true)
"""

# Every request waits behind this, so it waits for no lock.
_NOTE_USE = """
UPDATE taskflow.api_keys SET last_used_at = now()
WHERE id = ANY(ARRAY(
    SELECT id FROM taskflow.api_keys WHERE id = ANY($1::bigint[]) FOR UPDATE SKIP LOCKED
))
"""

# As text, since Core does not correlate a subquery in an insert's RETURNING.
_JOB_NAMES = """
CASE WHEN job_ids IS NOT NULL THEN ARRAY(
    SELECT name FROM taskflow.jobs WHERE id = ANY(job_ids) AND removed_at IS NULL ORDER BY name
) END
"""
_key = api_keys.c
_SHOWN = (
    as_text(_key.id),
    *_key["name", "hint", "role", "created_by", "created_at"],
    *_key["expires_at", "revoked_at", "last_used_at"],
    literal_column(_JOB_NAMES, ARRAY(Text)).label("jobs"),
    case(
        (_key.revoked_at.is_not(None), "revoked"),
        (_key.expires_at <= func.now(), "expired"),
        else_="active",
    ).label("status"),
)
_NEWEST_FIRST = select(*_SHOWN).order_by(_key.id.desc())


class PostgresKeyStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def add(
        self, new: NewKey, job_ids: list[int] | None, digest: bytes, hint: str, by: str
    ) -> ApiKey | None:
        row = insert(api_keys).values(
            name=new.name,
            role=new.role,
            job_ids=job_ids,
            expires_at=new.expires_at,
            digest=digest,
            hint=hint,
            created_by=by,
        )
        return await self._one(row.on_conflict_do_nothing().returning(*_SHOWN))

    async def find(self, reference: str) -> ApiKey | None:
        if not reference.isprintable():
            return None
        match = _key.id == int(reference) if is_id(reference) else _key.name == reference
        return await self._one(_NEWEST_FIRST.where(match).limit(1))

    async def page(self, before: int | None, limit: int) -> list[ApiKey]:
        rows = _NEWEST_FIRST if before is None else _NEWEST_FIRST.where(_key.id < before)
        return await self._database.structs(rows.limit(limit), ApiKey)

    async def revoke(self, key_id: str) -> ApiKey | None:
        change = update(api_keys).where(_key.id == int(key_id), _key.revoked_at.is_(None))
        return await self._one(change.values(revoked_at=func.now()).returning(*_SHOWN))

    async def use(self, digests: Collection[bytes]) -> dict[bytes, Actor]:
        rows = await self._database.hot(_ACTIVE, list(digests))
        if news := [row["id"] for row in rows if row["is_use_news"]]:
            await self._database.hot(_NOTE_USE, news)
        return {
            digest: Actor(
                f"key:{key_id}",
                Role(role),
                key=name,
                job_ids=None if job_ids is None else frozenset(map(str, job_ids)),
            )
            for digest, key_id, name, role, job_ids, _ in rows
        }

    async def _one(self, statement: Executable) -> ApiKey | None:
        return next(iter(await self._database.structs(statement, ApiKey)), None)
