"""Alert rules, and the incidents that they find."""

from typing import Annotated, Any

from litestar import delete, get, patch, post
from litestar.params import FromPath, FromQuery, JSONBody, QueryParameter

from taskflow.api.rest.request import Call, Cursor, Limit
from taskflow.domain.alerts.incidents import Incident, IncidentStatus
from taskflow.domain.alerts.rules import AlertRule, AlertRuleDefinition, AlertTest
from taskflow.domain.documents import Page


@get("/alerts")
async def list_incidents(
    request: Call,
    status: FromQuery[IncidentStatus | None] = None,
    cursor: Cursor = None,
    limit: Limit = 100,
) -> Page[Incident]:
    """Newest first."""
    return await request.use.alerts.incidents(status, cursor, limit)


@get("/alerts/rules")
async def list_alert_rules(
    request: Call, cursor: Cursor = None, limit: Limit = 100
) -> Page[AlertRule]:
    return await request.use.alerts.page(request.user, cursor, limit)


@post("/alerts/rules")
async def create_alert_rule(request: Call, data: JSONBody[AlertRuleDefinition]) -> AlertRule:
    return await request.use.alerts.create(request.user, data)


@get("/alerts/rules/{rule:str}")
async def get_alert_rule(request: Call, rule: FromPath[str]) -> AlertRule:
    return await request.use.alerts.show(request.user, rule)


@patch("/alerts/rules/{rule:str}")
async def update_alert_rule(
    request: Call, rule: FromPath[str], data: JSONBody[dict[str, Any]]
) -> AlertRule:
    """A JSON merge patch: null resets a field, and `recipients` is replaced as a whole."""
    return await request.use.alerts.update(request.user, rule, data)


@delete("/alerts/rules/{rule:str}")
async def remove_alert_rule(request: Call, rule: FromPath[str]) -> None:
    await request.use.alerts.remove(request.user, rule)


@post("/alerts/rules/{rule:str}/test", status_code=200)
async def send_test_alert(
    request: Call,
    rule: FromPath[str],
    wait_ms: Annotated[int, QueryParameter(name="waitMs", ge=0, le=60_000)] = 15_000,
) -> AlertTest:
    """Send each recipient a test message, and wait for the outcomes."""
    return await request.use.alerts.test(request.user, rule, wait_ms / 1000)


handlers = [
    list_incidents,
    list_alert_rules,
    create_alert_rule,
    get_alert_rule,
    update_alert_rule,
    remove_alert_rule,
    send_test_alert,
]
