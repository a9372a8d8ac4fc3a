"""The stored defaults, which every job inherits."""

from typing import Any

from taskflow.application.audit import Audit
from taskflow.application.ports.definitions import JobStore
from taskflow.domain.payloads import with_patch
from taskflow.domain.policies import Defaults
from taskflow.domain.privilege import shown_to
from taskflow.domain.users import Actor, Role


class StoredDefaults:
    def __init__(self, store: JobStore, audit: Audit) -> None:
        self._store = store
        self._audit = audit

    async def show(self, actor: Actor) -> Defaults:
        actor.require(Role.VIEWER, "read the defaults")
        return shown_to(actor, await self._store.defaults())

    async def update(self, actor: Actor, patch: dict[str, Any]) -> Defaults:
        # They reach command jobs too, and a default callback hears every result.
        actor.require(Role.ADMIN, "change the defaults")
        async with self._store.changing():
            before = await self._store.defaults()
            defaults = with_patch(before, patch)
            if defaults.callbacks:
                defaults.callbacks.check()
            await self._store.set_defaults(defaults)
            await self._audit.record(actor, "defaults.update", "defaults", before, defaults)
        return defaults
