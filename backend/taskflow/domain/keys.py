"""API keys: the credentials of programs."""

import hashlib
import secrets
from datetime import datetime
from typing import Annotated, Literal, TypeAlias

from msgspec import Meta

from taskflow.domain.documents import Document, Instant, Slug, View, check_instant, is_id
from taskflow.domain.errors import InvalidInput
from taskflow.domain.users import Role

# Tells a key from a login's token, and lets a secret scanner find one that has leaked.
KEY_PREFIX = "tfk_"
_HINT_LENGTH = len(KEY_PREFIX) + 6

KeyStatus: TypeAlias = Literal["active", "expired", "revoked"]


class NewKey(Document, omit_defaults=True):
    name: Slug
    role: Role = Role.VIEWER
    jobs: Annotated[list[str], Meta(min_length=1, max_length=100)] | None = None
    """Names or IDs. The key reaches only these jobs and their runs."""
    expires_at: Instant | None = None

    def check(self) -> None:
        check_instant(self.expires_at, "expiresAt")
        if is_id(self.name):
            raise InvalidInput("name", "cannot be a number, which would be taken for an ID")
        if self.jobs and self.role is Role.ADMIN:
            raise InvalidInput("jobs", "cannot limit an admin: choose operator or viewer")


class ApiKey(View, kw_only=True):
    id: str
    name: str
    hint: str
    """How its token begins."""
    role: Role
    jobs: list[str] | None
    """The names of the jobs that it is limited to, less any that were removed."""
    status: KeyStatus
    created_by: str
    created_at: datetime
    expires_at: datetime | None
    revoked_at: datetime | None
    last_used_at: datetime | None
    """To within a minute."""


class IssuedKey(ApiKey, kw_only=True):
    token: str
    """Shown only this once."""


def new_token() -> str:
    return KEY_PREFIX + secrets.token_hex(32)


def hint_of(token: str) -> str:
    return token[:_HINT_LENGTH]


def digest_of(token: str) -> bytes:
    """A token is too random to be guessed, so a slow hash would add nothing."""
    return hashlib.sha256(token.encode(errors="replace")).digest()
