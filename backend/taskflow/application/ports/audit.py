"""Where the audit log is kept."""

from collections.abc import Sequence
from typing import Protocol

from taskflow.domain.audit import AuditEntry, AuditFilter, Deed
from taskflow.domain.users import Actor


class AuditStore(Protocol):
    async def add(self, actor: Actor, deeds: Sequence[Deed]) -> list[int]:
        """The deeds are as recorded. Returns the entries' IDs."""

    async def amend(self, entry_id: int, deed: Deed) -> None: ...

    async def page(self, where: AuditFilter, before: int | None, limit: int) -> list[AuditEntry]:
        """Newest first."""
