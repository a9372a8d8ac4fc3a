"""The audit log, and searching it."""

import re
from collections.abc import Sequence

from msgspec import Raw
from sqlalchemy import ColumnElement, insert, select, update

from taskflow.domain.audit import AuditEntry, AuditFilter, Deed
from taskflow.domain.users import Actor
from taskflow.infrastructure.postgres.database import AnyRow, Database
from taskflow.infrastructure.postgres.expressions import among
from taskflow.infrastructure.postgres.tables.audit import audit

NEAREST = 5000


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())


def _exactly(**values: str | None) -> list[str]:
    return [f"{name}={value}" for name, value in values.items() if value]


def _terms(actor: Actor, deed: Deed) -> list[str]:
    return [
        *_exactly(actor=actor.name, action=deed.action, subject=deed.subject),
        *_exactly(actor=actor.id, action=deed.action.partition(".")[0]),
        *_words(f"{actor.name} {deed.action} {deed.subject}"),
    ]


def _entry(row: AnyRow) -> AuditEntry:
    before, after = Raw(row.before), Raw(row.after)
    return AuditEntry(
        str(row.id), row.at, row.actor, row.actor_id, row.action, row.subject, before, after
    )


class PostgresAuditStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def add(self, actor: Actor, deeds: Sequence[Deed]) -> list[int]:
        who = {"actor": actor.name, "actor_id": actor.id}
        rows = [who | deed._asdict() | {"terms": _terms(actor, deed)} for deed in deeds]
        return await self._database.scalars(insert(audit).values(rows).returning(audit.c.id))

    async def amend(self, entry_id: int, deed: Deed) -> None:
        change = update(audit).where(audit.c.id == entry_id)
        await self._database.execute(change.values(before=deed.before, after=deed.after))

    async def page(self, where: AuditFilter, before: int | None, limit: int) -> list[AuditEntry]:
        ids = await self._search(where, _bounds(where, before), limit)
        rows = select(audit).where(among(audit.c.id, ids)).order_by(audit.c.id.desc())
        return [_entry(row) for row in await self._database.execute(rows)]

    async def _search(
        self, where: AuditFilter, bounds: list[ColumnElement[bool]], limit: int
    ) -> list[int]:
        """The nearest entries are enough for a common term, and the index finds a rare one."""
        terms = _exactly(actor=where.actor, action=where.action, subject=where.subject)
        terms += _words(where.q or "")
        in_order = select(audit.c.id, audit.c.terms).where(*bounds).order_by(audit.c.id.desc())
        nearest = in_order.limit(NEAREST).subquery()
        near = select(nearest.c.id).where(nearest.c.terms.contains(terms))
        ids = await self._database.scalars(near.order_by(nearest.c.id.desc()).limit(limit))
        if len(ids) == limit or not terms:
            return ids
        # Adding zero keeps it off the primary key, which it might walk to the end.
        key = (audit.c.id + 0).label("id")
        anywhere = select(key).where(audit.c.terms.contains(terms), *bounds)
        return await self._database.scalars(anywhere.order_by(key.desc()).limit(limit))


def _bounds(where: AuditFilter, before: int | None) -> list[ColumnElement[bool]]:
    """A period becomes a range of IDs, so that a page starts at its end."""
    edge = audit.alias()
    one = select(edge.c.id).limit(1)
    bounds = [] if before is None else [audit.c.id < before]
    if where.since:
        first = one.where(edge.c.at >= where.since).order_by(edge.c.at)
        bounds.append(audit.c.id >= first.scalar_subquery())
    if where.until:
        last = one.where(edge.c.at < where.until).order_by(edge.c.at.desc())
        bounds.append(audit.c.id <= last.scalar_subquery())
    return bounds
