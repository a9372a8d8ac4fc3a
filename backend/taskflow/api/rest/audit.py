"""The audit log."""

from datetime import datetime
from typing import Annotated

from litestar import get
from litestar.params import QueryParameter

from taskflow.api.rest.request import Call, Cursor, Limit
from taskflow.domain.audit import AuditEntry, AuditFilter
from taskflow.domain.documents import Page

Words = Annotated[
    str | None, QueryParameter(description="Whole words of the actor, the action or the subject.")
]


@get("/audit")
async def list_audit_entries(
    request: Call,
    q: Words = None,
    actor: Annotated[str | None, QueryParameter(description="An `actor` or `actorId`.")] = None,
    action: Annotated[str | None, QueryParameter(description="`job.update`, or `job`.")] = None,
    subject: Annotated[str | None, QueryParameter(description="A name, or a run's ID.")] = None,
    since: Annotated[datetime | None, QueryParameter(description="At or after.")] = None,
    until: Annotated[datetime | None, QueryParameter(description="Before.")] = None,
    cursor: Cursor = None,
    limit: Limit = 50,
) -> Page[AuditEntry]:
    """Who changed what, newest first."""
    where = AuditFilter(q, actor, action, subject, since, until)
    return await request.use.audit.page(request.user, where, cursor, limit)


handlers = [list_audit_entries]
