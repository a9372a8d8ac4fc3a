"""Admins keep and test the rules. Every role may see the incidents."""

import asyncio
from typing import Any

import msgspec

from taskflow.application.alerts.delivering import DELIVERY_JOBS, Delivering
from taskflow.application.alerts.watching import Watching
from taskflow.application.audit import Audit
from taskflow.application.paging import id_cursor, name_cursor, page_by_name, page_of
from taskflow.application.ports.alerts import AlertRuleStore, IncidentStore
from taskflow.application.ports.definitions import JobStore, Transactions
from taskflow.application.results import Results
from taskflow.domain.alerts.incidents import Incident, IncidentStatus
from taskflow.domain.alerts.notices import Notice
from taskflow.domain.alerts.rules import AlertRule, AlertRuleDefinition, AlertTest, Delivery
from taskflow.domain.documents import Page
from taskflow.domain.errors import Conflict, InvalidInput, NotFound
from taskflow.domain.payloads import with_patch
from taskflow.domain.users import Actor, Role

_WITHDRAWN = "The rule was changed, paused or removed. The trouble itself may go on."


class Alerts:
    def __init__(
        self,
        rules: AlertRuleStore,
        incidents: IncidentStore,
        jobs: JobStore,
        watching: Watching,
        delivering: Delivering,
        results: Results,
        database: Transactions,
        audit: Audit,
    ) -> None:
        self._rules = rules
        self._incidents = incidents
        self._jobs = jobs
        self._watching = watching
        self._delivering = delivering
        self._results = results
        self._database = database
        self._audit = audit

    async def incidents(
        self, status: IncidentStatus | None, cursor: str | None, limit: int
    ) -> Page[Incident]:
        rows = await self._incidents.page(status, id_cursor(cursor) if cursor else None, limit + 1)
        return page_of(rows, limit, lambda incident: incident.id)

    async def page(self, actor: Actor, cursor: str | None, limit: int) -> Page[AlertRule]:
        actor.require(Role.ADMIN, "see alert rules")
        rows = await self._rules.page(name_cursor(cursor), limit + 1)
        return page_by_name(rows, limit, lambda rule: rule.name)

    async def show(self, actor: Actor, name: str) -> AlertRule:
        actor.require(Role.ADMIN, "see alert rules")
        return await self._get(name)

    async def create(self, actor: Actor, definition: AlertRuleDefinition) -> AlertRule:
        actor.require(Role.ADMIN, "change alert rules")
        definition.check()
        await self._delivering.prepare()
        async with self._database.transaction():
            await self._change(actor, None, definition)
            return await self._get(definition.name)

    async def update(self, actor: Actor, name: str, patch: dict[str, Any]) -> AlertRule:
        actor.require(Role.ADMIN, "change alert rules")
        async with self._database.transaction():
            old = await self._get(name, lock=True)
            definition = with_patch(old.definition, patch)
            if definition.name != name:
                raise InvalidInput("name", "cannot be changed")
            definition.check()
            await self._change(actor, old, definition)
            return await self._get(name)

    async def remove(self, actor: Actor, name: str) -> None:
        actor.require(Role.ADMIN, "change alert rules")
        async with self._database.transaction():
            await self._change(actor, await self._get(name, lock=True), None)

    async def test(self, actor: Actor, name: str, timeout: float) -> AlertTest:
        """Sends each recipient a message, and waits this long to hear how that went."""
        actor.require(Role.ADMIN, "test alert rules")
        async with self._database.transaction():
            rule, now = await self._get(name), await self._incidents.now()
            remark = "This is a test of a TaskFlow alert rule. There is nothing to do."
            ids = await self._delivering.send(Notice("test", rule, now, remark=remark))
        results = await asyncio.gather(*(self._results.wait(str(run), timeout) for run in ids))
        return AlertTest(
            [
                Delivery(recipient.channel, recipient.to, result.id, result.status, result.error)
                for recipient, result in zip(rule.recipients, results, strict=True)
            ]
        )

    async def _change(
        self, actor: Actor, old: AlertRule | None, new: AlertRuleDefinition | None
    ) -> None:
        """Every change to a rule is made here, in a transaction that holds `old`."""
        job_id = None
        if new and new.job is not None:
            job_id, job = await self._job_named(new.job, old)
            new = msgspec.structs.replace(new, job=job)
        if old and (new is None or new.watch != old.watch):
            await self._watching.end_all(old, _WITHDRAWN)
            await self._rules.restart(old.name)
        if old and new:
            await self._rules.replace(new, job_id)
        elif old:
            await self._rules.remove(old.name)
        elif new and not await self._rules.add(new, job_id):
            raise Conflict(f"an alert rule named {new.name!r} already exists")
        verb = "update" if old and new else "remove" if old else "create"
        name = next(rule.name for rule in (new, old) if rule)
        await self._audit.record(actor, f"alert.{verb}", name, old and old.definition, new)

    async def _job_named(self, reference: str, old: AlertRule | None) -> tuple[int, str]:
        job = await self._jobs.find(reference)
        if job is None:
            # A rule whose job was removed can still be paused.
            if old and old.job_id and old.job == reference:
                return int(old.job_id), reference
            raise InvalidInput("job", f"there is no job {reference[:200]!r}")
        if job.name in DELIVERY_JOBS:
            raise InvalidInput("job", "delivers alerts, and so never raises one")
        return int(job.id), job.name

    async def _get(self, name: str, *, lock: bool = False) -> AlertRule:
        rule = await self._rules.find(name, lock=lock) if name.isprintable() else None
        if rule is None:
            raise NotFound(f"there is no alert rule {name[:100]!r}")
        return rule
