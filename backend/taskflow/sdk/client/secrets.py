"""Named secrets."""

from collections.abc import Iterator

from taskflow.domain.secrets import Secret
from taskflow.sdk.client.transport import Resource, segment


class Secrets(Resource):
    """A value can be set, and never read back."""

    def set(self, name: str, value: str) -> Secret:
        return self._http.send("PUT", f"secrets/{segment(name)}", Secret, {"value": value})

    def remove(self, name: str) -> None:
        self._http.delete(f"secrets/{segment(name)}")

    def list(self) -> Iterator[Secret]:
        return self._http.items("secrets", Secret, None)
