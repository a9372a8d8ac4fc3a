"""Queues."""

from collections.abc import Iterator
from typing import Any

from taskflow.domain.queues import QueueStats
from taskflow.domain.runs import Affected
from taskflow.sdk.client.transport import Resource, segment


class Queues(Resource):
    """Definitions take the REST API's field names."""

    def create(self, definition: dict[str, Any]) -> QueueStats:
        return self._http.post("queues", QueueStats, definition)

    def get(self, queue: str) -> QueueStats:
        return self._http.get(f"queues/{segment(queue)}", QueueStats)

    def update(self, queue: str, patch: dict[str, Any]) -> QueueStats:
        return self._http.send("PATCH", f"queues/{segment(queue)}", QueueStats, patch)

    def remove(self, queue: str) -> None:
        self._http.delete(f"queues/{segment(queue)}")

    def pause(self, queue: str) -> QueueStats:
        return self._http.post(f"queues/{segment(queue)}/pause", QueueStats)

    def resume(self, queue: str) -> QueueStats:
        return self._http.post(f"queues/{segment(queue)}/resume", QueueStats)

    def clear(self, queue: str) -> int:
        """Cancel the runs that have not started. Returns how many."""
        return self._http.post(f"queues/{segment(queue)}/clear", Affected).count

    def list(self) -> Iterator[QueueStats]:
        return self._http.items("queues", QueueStats, None)
