"""Who changed what. Use cases record inside their transactions, so an entry commits with them."""

from collections.abc import Iterable
from typing import Any

from taskflow.application.paging import id_cursor, page_of
from taskflow.application.ports.audit import AuditStore
from taskflow.domain.audit import AuditEntry, AuditFilter, Deed
from taskflow.domain.documents import Page, check_instant
from taskflow.domain.users import SYSTEM, Actor, Role


class Audit:
    def __init__(self, store: AuditStore) -> None:
        self._store = store

    async def record(
        self, actor: Actor, action: str, subject: str, before: Any = None, after: Any = None
    ) -> None:
        """Credentials are masked. A change that changes nothing is left out."""
        await self.record_many(actor, [Deed(action, subject, before, after)])

    async def record_many(self, actor: Actor, deeds: Iterable[Deed]) -> list[int]:
        recorded = [] if actor == SYSTEM else [*filter(None, map(Deed.as_recorded, deeds))]
        return await self._store.add(actor, recorded) if recorded else []

    async def record_progress(self, actor: Actor, entry: int | None, deed: Deed) -> int | None:
        """For an action that commits in steps and has one entry: pass on what this returned."""
        if entry is None:
            return next(iter(await self.record_many(actor, [deed])), None)
        if recorded := deed.as_recorded():
            await self._store.amend(entry, recorded)
        return entry

    async def page(
        self, actor: Actor, where: AuditFilter, cursor: str | None, limit: int
    ) -> Page[AuditEntry]:
        actor.require(Role.ADMIN, "read the audit log")
        check_instant(where.since, "since")
        check_instant(where.until, "until")
        rows = await self._store.page(where, id_cursor(cursor) if cursor else None, limit + 1)
        return page_of(rows, limit, lambda entry: entry.id)
