"""Alert rules, and the incidents that they find."""

from collections.abc import Iterator, Sequence
from typing import Any

from taskflow.domain.alerts.incidents import Incident, IncidentStatus
from taskflow.domain.alerts.rules import AlertRule, AlertTest, Delivery
from taskflow.sdk.client.transport import Resource, segment


class Alerts(Resource):
    """Definitions take the REST API's field names."""

    def create(self, definition: dict[str, Any]) -> AlertRule:
        return self._http.post("alerts/rules", AlertRule, definition)

    def get(self, rule: str) -> AlertRule:
        return self._http.get(f"alerts/rules/{segment(rule)}", AlertRule)

    def update(self, rule: str, patch: dict[str, Any]) -> AlertRule:
        return self._http.send("PATCH", f"alerts/rules/{segment(rule)}", AlertRule, patch)

    def remove(self, rule: str) -> None:
        self._http.delete(f"alerts/rules/{segment(rule)}")

    def test(self, rule: str) -> Sequence[Delivery]:
        """Send each recipient a test message, and wait up to 15 s for the outcomes."""
        return self._http.post(f"alerts/rules/{segment(rule)}/test", AlertTest).deliveries

    def incidents(
        self, *, status: IncidentStatus | None = None, limit: int | None = None
    ) -> Iterator[Incident]:
        """Newest first."""
        return self._http.items("alerts", Incident, limit, status=status)

    def list(self) -> Iterator[AlertRule]:
        """The rules."""
        return self._http.items("alerts/rules", AlertRule, None)
