"""The stored defaults."""

from typing import Any

from taskflow.domain.policies import Defaults, SigningSecret
from taskflow.sdk.client.transport import Resource


class Config(Resource):
    def get(self) -> Defaults:
        return self._http.get("config", Defaults)

    def update(self, patch: dict[str, Any]) -> Defaults:
        """A merge patch, in the REST API's field names: None removes a default."""
        return self._http.send("PATCH", "config", Defaults, patch)

    def signing_secret(self) -> str:
        """It signs the callbacks that have no secret of their own."""
        return self._http.get("config/signing-secret", SigningSecret).signing_secret
