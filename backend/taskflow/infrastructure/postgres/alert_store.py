"""Alert rules and their incidents."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

import msgspec
from sqlalchemy import Executable, delete, func, select, update
from sqlalchemy.dialects.postgresql import insert

from taskflow.domain.alerts.incidents import Finding, Incident, IncidentStatus
from taskflow.domain.alerts.rules import AlertRule, AlertRuleDefinition
from taskflow.infrastructure.postgres.database import Database, columns
from taskflow.infrastructure.postgres.expressions import among, as_text
from taskflow.infrastructure.postgres.tables.alerts import alert_rules, incidents, occurrences
from taskflow.infrastructure.postgres.tables.definitions import jobs

_KEPT_FOR = timedelta(days=30)

_rules = alert_rules.c
_FIRING = incidents.c.resolved_at.is_(None)
_RULES = select(
    _rules.definition,
    select(jobs.c.name).where(jobs.c.id == _rules.job_id).scalar_subquery(),
    as_text(_rules.job_id),
    select(func.count()).where(incidents.c.rule == _rules.name, _FIRING).scalar_subquery(),
    _rules.updated_at,
)
_INCIDENT = [as_text(column) if column.name == "id" else column for column in incidents.c]

_RECORD = """
INSERT INTO taskflow.incidents AS old (rule, condition, key, subject, detail, count)
SELECT $1, $2, * FROM unnest($3::text[], $4::text[], $5::text[], $6::bigint[])
ON CONFLICT (rule, key) WHERE resolved_at IS NULL DO UPDATE SET
    subject = excluded.subject, detail = excluded.detail, count = old.count + excluded.count,
    last_seen_at = now()
"""


def _values(definition: AlertRuleDefinition, job_id: int | None) -> dict[str, Any]:
    searched = {name: getattr(definition, name) for name in ("condition", "queue", "paused")}
    return searched | {"job_id": job_id, "definition": definition}


class PostgresAlertRules:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def page(self, after: str, limit: int) -> list[AlertRule]:
        later = _RULES.where(_rules.name > after).order_by(_rules.name)
        return await self._fetch(later.limit(limit))

    async def find(self, name: str, *, lock: bool = False) -> AlertRule | None:
        named = _RULES.where(_rules.name == name)
        found = await self._fetch(named.with_for_update(of=alert_rules) if lock else named)
        return found[0] if found else None

    async def add(self, definition: AlertRuleDefinition, job_id: int | None) -> bool:
        row = insert(alert_rules).values(name=definition.name, **_values(definition, job_id))
        added = row.on_conflict_do_nothing().returning(_rules.name)
        return await self._database.scalar(added) is not None

    async def replace(self, definition: AlertRuleDefinition, job_id: int | None) -> None:
        values = _values(definition, job_id)
        await self._update(definition.name, **values, updated_at=func.now(), due_at=func.now())

    async def restart(self, name: str) -> None:
        await self._update(name, watching_since=func.now(), checked_at=func.now())
        unseen = occurrences.c.rule == name
        await self._database.execute(delete(occurrences).where(unseen))

    async def remove(self, name: str) -> None:
        await self._database.execute(delete(alert_rules).where(_rules.name == name))

    async def seconds_until_due(self) -> float | None:
        soonest = select(func.min(_rules.due_at) - func.now()).where(~_rules.paused)
        left = await self._database.scalar(soonest)
        return None if left is None else float(left.total_seconds())

    async def lock_due(self) -> AlertRule | None:
        due = _RULES.where(_rules.due_at <= func.now(), ~_rules.paused).order_by(_rules.due_at)
        # NO KEY UPDATE, which lets occurrences be added meanwhile.
        locked = due.limit(1).with_for_update(of=alert_rules, key_share=True, skip_locked=True)
        found = await self._fetch(locked)
        return found[0] if found else None

    async def mark_checked(self, name: str, rest: float) -> None:
        due_at = func.clock_timestamp() + timedelta(seconds=rest)
        await self._update(name, checked_at=func.now(), due_at=due_at)

    async def _update(self, name: str, **values: Any) -> None:
        await self._database.execute(update(alert_rules).where(_rules.name == name).values(values))

    async def _fetch(self, statement: Executable) -> list[AlertRule]:
        names = "job", "jobId", "firing", "updatedAt"
        return [
            msgspec.convert(definition | dict(zip(names, state, strict=True)), AlertRule)
            for definition, *state in await self._database.execute(statement)
        ]


class PostgresIncidents:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def now(self) -> datetime:
        now: datetime = await self._database.scalar(select(func.now()))
        return now

    async def record(self, rule: AlertRule, findings: Sequence[Finding]) -> None:
        if findings:
            await self._database.hot(_RECORD, rule.name, rule.condition, *columns(findings))

    async def firing(self, rule: str) -> list[Incident]:
        firing = select(*_INCIDENT).where(incidents.c.rule == rule, _FIRING)
        return await self._database.structs(firing.order_by(incidents.c.id), Incident)

    async def resolve(self, ended: Sequence[Incident]) -> list[Incident]:
        chosen = among(incidents.c.id, (int(incident.id) for incident in ended))
        change = update(incidents).where(chosen).values(resolved_at=func.now())
        return await self._database.structs(change.returning(*_INCIDENT), Incident)

    async def page(
        self, status: IncidentStatus | None, before: int | None, limit: int
    ) -> list[Incident]:
        chosen = select(*_INCIDENT).order_by(incidents.c.id.desc()).limit(limit)
        if status:
            chosen = chosen.where(_FIRING if status == "firing" else ~_FIRING)
        if before is not None:
            chosen = chosen.where(incidents.c.id < before)
        return await self._database.structs(chosen, Incident)

    async def prune(self) -> None:
        old = incidents.c.resolved_at < func.now() - _KEPT_FOR
        await self._database.execute(delete(incidents).where(old))
