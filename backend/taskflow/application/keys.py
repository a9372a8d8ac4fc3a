"""Issuing and revoking API keys."""

from typing import Any

import msgspec

from taskflow.application.audit import Audit
from taskflow.application.paging import id_cursor, page_of
from taskflow.application.ports.definitions import JobStore, Transactions
from taskflow.application.ports.keys import KeyStore
from taskflow.domain.documents import Page
from taskflow.domain.errors import Conflict, InvalidInput, NotFound
from taskflow.domain.jobs import is_system
from taskflow.domain.keys import ApiKey, IssuedKey, NewKey, digest_of, hint_of, new_token
from taskflow.domain.users import Actor, Role


class Keys:
    def __init__(
        self, store: KeyStore, jobs: JobStore, database: Transactions, audit: Audit
    ) -> None:
        self._store = store
        self._jobs = jobs
        self._database = database
        self._audit = audit

    async def page(self, actor: Actor, cursor: str | None, limit: int) -> Page[ApiKey]:
        actor.require(Role.ADMIN, "list keys")
        rows = await self._store.page(id_cursor(cursor) if cursor else None, limit + 1)
        return page_of(rows, limit, lambda key: key.id)

    async def get(self, actor: Actor, reference: str) -> ApiKey:
        actor.require(Role.ADMIN, "read keys")
        key = await self._store.find(reference)
        if key is None:
            raise NotFound(f"there is no key {reference[:100]!r}")
        return key

    async def create(self, actor: Actor, new: NewKey) -> IssuedKey:
        actor.require(Role.ADMIN, "create keys")
        new.check()
        job_ids = None if new.jobs is None else await self._ids_of(new.jobs)
        token = new_token()
        async with self._database.transaction():
            key = await self._store.add(new, job_ids, digest_of(token), hint_of(token), actor.name)
            if key is None:
                raise Conflict(f"a key named {new.name!r} already exists: revoke it first")
            if key.status == "expired":
                raise InvalidInput("expiresAt", "is in the past")
            await self._audit.record(actor, "key.create", key.name, None, _grant(key))
        return IssuedKey(**msgspec.structs.asdict(key), token=token)

    async def revoke(self, actor: Actor, reference: str) -> None:
        """It stays in the list, so that the audit log's mentions of it can be looked up."""
        actor.require(Role.ADMIN, "revoke keys")
        async with self._database.transaction():
            if key := await self._store.revoke((await self.get(actor, reference)).id):
                await self._audit.record(actor, "key.revoke", key.name, _grant(key), None)

    async def _ids_of(self, references: list[str]) -> list[int]:
        """By ID, a key follows a job that is renamed, and never passes to a new one."""
        ids = set()
        for index, reference in enumerate(references):
            job = await self._jobs.find(reference)
            if job is None or is_system(job.name):
                raise InvalidInput(f"jobs[{index}]", f"there is no job {reference[:200]!r}")
            ids.add(int(job.id))
        return sorted(ids)


def _grant(key: ApiKey) -> dict[str, Any]:
    return {"id": key.id, "role": key.role, "jobs": key.jobs, "expiresAt": key.expires_at}
