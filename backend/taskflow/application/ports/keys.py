"""Where API keys are kept. A token never gets here, only its digest."""

from collections.abc import Collection
from typing import Protocol

from taskflow.domain.keys import ApiKey, NewKey
from taskflow.domain.users import Actor


class KeyStore(Protocol):
    async def add(
        self, new: NewKey, job_ids: list[int] | None, digest: bytes, hint: str, by: str
    ) -> ApiKey | None:
        """None if a key that is not revoked has its name."""

    async def find(self, reference: str) -> ApiKey | None:
        """By ID or by name. Of keys that had the same name, the latest."""

    async def page(self, before: int | None, limit: int) -> list[ApiKey]:
        """Newest first."""

    async def revoke(self, key_id: str) -> ApiKey | None:
        """None if it was revoked already."""

    async def use(self, digests: Collection[bytes]) -> dict[bytes, Actor]:
        """Whom each active key stands for. It notes the use."""
