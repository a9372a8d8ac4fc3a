"""The audit log."""

from collections.abc import Iterator
from datetime import datetime

from taskflow.domain.audit import AuditEntry
from taskflow.sdk.client.transport import Resource


class AuditLog(Resource):
    def list(
        self,
        q: str | None = None,
        *,
        actor: str | None = None,
        action: str | None = None,
        subject: str | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
        limit: int | None = None,
    ) -> Iterator[AuditEntry]:
        """Newest first. `q` is whole words of the actor, the action or the subject."""
        exact = {"actor": actor, "action": action, "subject": subject}
        return self._http.items("audit", AuditEntry, limit, q=q, since=since, until=until, **exact)
