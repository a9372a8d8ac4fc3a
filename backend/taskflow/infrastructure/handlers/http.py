"""The handler of HTTP jobs and callbacks."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from taskflow.application.ports.handlers import LocalAttempt, SecretReader
from taskflow.domain.addresses import AddressRules
from taskflow.domain.attempts import Ending

if TYPE_CHECKING:
    from taskflow.infrastructure.handlers.http_client.caller import Caller


class HttpHandler:
    """Loads the HTTP libraries at the first call, so a worker that makes none stays small."""

    def __init__(self, allow: Sequence[str], secrets: SecretReader, installation_id: str) -> None:
        self._rules = AddressRules(allow)
        self._secrets = secrets
        self._installation_id = installation_id
        self._caller: Caller | None = None

    async def __call__(self, attempt: LocalAttempt) -> Ending:
        if self._caller is None:
            from taskflow.infrastructure.handlers.http_client import caller

            self._caller = caller.Caller(self._rules, self._secrets, self._installation_id)
        return await self._caller.call(attempt)

    async def aclose(self) -> None:
        if self._caller:
            await self._caller.aclose()
