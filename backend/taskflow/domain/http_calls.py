"""What an HTTP job calls."""

import base64
import re
from typing import Annotated, Literal, TypeAlias
from urllib.parse import urlsplit

from msgspec import Meta

from taskflow.domain.documents import Value
from taskflow.domain.errors import InvalidInput
from taskflow.domain.secrets import check_references, expand, names_in

HTTP = "http"

Method: TypeAlias = Literal["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]
Statuses = list[Annotated[int, Meta(ge=100, le=599)] | Annotated[str, Meta(pattern="^[1-5]xx$")]]

_HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")
# The transport sets these, and a wrong one would break the framing of a shared connection.
_FRAMING = ("content-length", "transfer-encoding")


class Endpoint(Value, frozen=True, omit_defaults=True):
    url: Annotated[str, Meta(max_length=8192)]
    headers: dict[str, str] = {}
    signing_secret: str | Annotated[list[str], Meta(min_length=1, max_length=2)] | None = None
    """A Standard Webhooks secret, or two during a rotation."""

    @property
    def signing_secrets(self) -> list[str]:
        secret = self.signing_secret
        return [secret] if isinstance(secret, str) else secret or []

    def check(self) -> None:
        check_references(self.url, "url")
        # A secret may be the whole URL, which can only be checked once it is filled in.
        if not self.url.startswith("${secret:"):
            check_url(expand(self.url, dict.fromkeys(names_in(self.url), "1")))
        for name, value in self.headers.items():
            if not _HEADER_NAME.fullmatch(name) or name.lower() in _FRAMING:
                raise InvalidInput("headers", f"{name[:100]!r} is not a header that a job can set")
            check_header_value(name, value)
            check_references(value, f"headers.{name}")
        for secret in self.signing_secrets:
            check_references(secret, "signingSecret")
            if not names_in(secret):
                signing_key(secret)


class HttpConfig(Endpoint, frozen=True):
    method: Method = "POST"
    success_on: Statuses | None = None
    """Statuses such as 304 or "2xx". The default is 2xx."""
    retry_on: Statuses | None = None
    """The default is 408, 429 and 5xx. An answer in neither list is dead-lettered at once."""
    follow_redirects: bool = False

    def succeeds_on(self, status: int) -> bool:
        return _is_among(status, ["2xx"] if self.success_on is None else self.success_on)

    def retries_on(self, status: int) -> bool:
        return _is_among(status, [408, 429, "5xx"] if self.retry_on is None else self.retry_on)


def check_url(url: str) -> None:
    try:
        parts = urlsplit(url)
        is_whole = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_whole = False
    if not is_whole or not url.isprintable() or url != url.strip():
        raise InvalidInput("url", "must be an http:// or https:// URL with a host")


def check_header_value(name: str, value: str) -> None:
    if not value.replace("\t", " ").isprintable():
        raise InvalidInput(f"headers.{name}", "must be one line of printable text")


def signing_key(secret: str) -> bytes:
    try:
        encoded = secret.strip().removeprefix("whsec_").rstrip("=")
        key = base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
    except ValueError:
        key = b""
    if not key:
        raise InvalidInput(
            "signingSecret", "must be base64 after whsec_, as from `openssl rand -base64 32`"
        )
    return key


def _is_among(status: int, statuses: Statuses) -> bool:
    return status in statuses or f"{status // 100}xx" in statuses
