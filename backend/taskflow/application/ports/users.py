"""People and their credentials."""

from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager
from typing import NamedTuple, Protocol

from taskflow.domain.users import Role, User


class Account(NamedTuple):
    user: User
    password_hash: str
    credential_version: int
    """Rises with each new password, which ends the tokens issued before it."""


class UserStore(Protocol):
    def changing(self) -> AbstractAsyncContextManager[None]:
        """A transaction that waits for other changes to users."""

    async def find(self, reference: str) -> Account | None:
        """By ID or email."""

    async def page(self, after: int, limit: int) -> list[User]: ...

    async def count_admins(self) -> int: ...

    async def add(self, email: str, password_hash: str, role: Role) -> Account: ...

    async def update(self, user_id: str, role: Role, password_hash: str | None) -> Account: ...

    async def remove(self, user_id: str) -> None: ...


class Throttle(Protocol):
    async def hit(self, key: str, limit: int, window: int) -> int:
        """Count one use. Returns the seconds to wait if it is over the limit, else 0."""

    async def add(self, hits: Mapping[str, int], lifetime: int) -> dict[str, int]:
        """Count many uses of keys that never reset. Returns their totals."""

    async def refund(self, key: str) -> None: ...

    async def prune(self) -> None: ...


class Passwords(Protocol):
    async def hash(self, password: str) -> str: ...

    async def verify(self, password: str, password_hash: str | None) -> bool:
        """Takes as long without a hash, so that timing does not tell who has an account."""


class Tokens(Protocol):
    def issue(self, subject: str, version: int, lifetime: float) -> str: ...

    def read(self, token: str) -> tuple[str, int]:
        """The subject and version of a valid token."""
