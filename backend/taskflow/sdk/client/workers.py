"""Workers."""

from collections.abc import Iterator

from taskflow.domain.workers import Worker
from taskflow.sdk.client.transport import Resource


class Workers(Resource):
    def list(self) -> Iterator[Worker]:
        return self._http.items("workers", Worker, None)
