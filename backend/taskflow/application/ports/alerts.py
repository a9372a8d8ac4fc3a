"""Alert rules, their incidents, and the evidence that those rest on."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple, Protocol

from taskflow.domain.alerts.incidents import Finding, Incident, IncidentStatus
from taskflow.domain.alerts.rules import AlertRule, AlertRuleDefinition, Condition


class Occurrence(NamedTuple):
    """Something that happened to a job, and that no later look could be sure to find."""

    job_id: int
    queue: str | None
    amount: int
    detail: str


class Occurrences(Protocol):
    async def record(self, condition: Condition, occurrences: Sequence[Occurrence]) -> None:
        """In the transaction that made them. They are kept only for rules that watch for them."""


class Evidence(Occurrences, Protocol):
    async def take_occurrences(self, rule: AlertRule) -> list[Finding]:
        """Each is returned once."""

    async def overdue_schedules(self, rule: AlertRule) -> list[Finding]: ...

    async def lost_workers(self, rule: AlertRule) -> list[Finding]: ...


class AlertRuleStore(Protocol):
    async def page(self, after: str, limit: int) -> list[AlertRule]: ...

    async def find(self, name: str, *, lock: bool = False) -> AlertRule | None: ...

    async def add(self, definition: AlertRuleDefinition, job_id: int | None) -> bool:
        """False if the name is taken."""

    async def replace(self, definition: AlertRuleDefinition, job_id: int | None) -> None: ...

    async def restart(self, name: str) -> None:
        """What happened until now is no longer the rule's concern."""

    async def remove(self, name: str) -> None: ...

    async def seconds_until_due(self) -> float | None: ...

    async def lock_due(self) -> AlertRule | None:
        """Until the commit, a rule that is due and that nobody else holds."""

    async def mark_checked(self, name: str, rest: float) -> None:
        """It is due again in `rest` seconds."""


class IncidentStore(Protocol):
    async def now(self) -> datetime:
        """The open transaction's time, which is the one that incidents are stamped with."""

    async def record(self, rule: AlertRule, findings: Sequence[Finding]) -> None:
        """Each opens an incident, or keeps one open."""

    async def firing(self, rule: str) -> list[Incident]: ...

    async def resolve(self, ended: Sequence[Incident]) -> list[Incident]: ...

    async def page(
        self, status: IncidentStatus | None, before: int | None, limit: int
    ) -> list[Incident]:
        """Newest first."""

    async def prune(self) -> None: ...
