"""An incident is one rule's trouble with one job, queue or worker, from its start to its end."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Literal, NamedTuple, TypeAlias

from taskflow.domain.alerts.rules import Condition
from taskflow.domain.documents import View

IncidentStatus: TypeAlias = Literal["firing", "resolved"]


class Finding(NamedTuple):
    key: str
    """The ID of a job or a worker, or the name of a queue."""
    subject: str
    detail: str
    amount: int = 0
    """New dead letters or missed ticks."""


class Incident(View, kw_only=True):
    id: str
    rule: str
    condition: Condition
    key: str
    """The ID of its job or worker, or the name of its queue."""
    subject: str
    """The name of that job, worker or queue."""
    detail: str
    count: int
    """Its dead letters or missed ticks so far; 0 for other conditions."""
    started_at: datetime
    last_seen_at: datetime
    resolved_at: datetime | None

    @property
    def headline(self) -> str:
        plural = "" if self.count == 1 else "s"
        return {
            "dead_letters": f"{self.subject}: {self.count:,} dead letter{plural}",
            "missed_ticks": f"{self.subject}: {self.count:,} missed tick{plural}",
            "no_success": f"{self.subject}: no success by its deadline",
            "lost_worker": f"{self.subject}: worker lost",
            "queue_wait": f"{self.subject}: runs wait too long",
        }[self.condition]


def gone_quiet(incidents: Iterable[Incident], quiet_ms: int, now: datetime) -> list[Incident]:
    """What was found in this very check has not, however short the quiet period."""
    quiet = timedelta(milliseconds=quiet_ms)
    return [incident for incident in incidents if now - incident.last_seen_at > quiet]
