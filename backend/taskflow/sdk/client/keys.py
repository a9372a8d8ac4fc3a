"""API keys."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from taskflow.domain.documents import without_nones
from taskflow.domain.keys import ApiKey, IssuedKey
from taskflow.sdk.client.transport import Resource, segment


class Keys(Resource):
    """`key` is a name or an ID."""

    def create(
        self,
        name: str,
        role: str = "viewer",
        *,
        jobs: Sequence[str] | None = None,
        expires_at: datetime | None = None,
    ) -> IssuedKey:
        """Its `token` cannot be read again. With `jobs`, it reaches only those and their runs."""
        new = {"name": name, "role": role, "jobs": jobs, "expiresAt": expires_at}
        return self._http.post("keys", IssuedKey, without_nones(new))

    def get(self, key: str) -> ApiKey:
        return self._http.get(f"keys/{segment(key)}", ApiKey)

    def revoke(self, key: str) -> None:
        self._http.delete(f"keys/{segment(key)}")

    def list(self) -> Iterator[ApiKey]:
        return self._http.items("keys", ApiKey, None)
