"""A job's config, with its secrets filled in, as requests."""

import base64
import hmac
import re
import time
from collections.abc import Mapping
from importlib.metadata import version
from urllib.parse import quote

import httpx

from taskflow.domain.errors import InvalidInput
from taskflow.domain.http_calls import HttpConfig, check_header_value, check_url, signing_key
from taskflow.domain.masking import Masker
from taskflow.domain.secrets import expand
from taskflow.domain.settlement import Claim
from taskflow.domain.ticks import tick_text
from taskflow.domain.tracing import trace_headers

_OWN_HEADERS = {
    "user-agent": f"TaskFlow/{version('taskflow-jobs')}",
    "accept": "*/*",
    "accept-encoding": "identity",
}
# A reference has a colon but none of the other delimiters, so it never straddles two parts.
_URL_PARTS = re.compile(r"(\w+://)([^/?#]*@|)([^?#]*)(.*)")
# Anything shorter is no credential, and masking it would only garble answers.
_SHORTEST_CREDENTIAL = 8
# Any other header may be a credential, which an answer that quotes it would show to viewers.
_PLAIN_HEADERS = {"content-type", *_OWN_HEADERS}


class Target:
    """Everything that is the same for each run of a job."""

    def __init__(
        self, config: HttpConfig, secrets: Mapping[str, str], installation_id: str
    ) -> None:
        secrets = {name: value.strip() for name, value in secrets.items()}
        self.config = config
        self._installation_id = installation_id
        self._keys = [signing_key(expand(secret, secrets)) for secret in config.signing_secrets]

        url = parse_url(_filled_in(config.url, secrets))
        self.url = url.copy_with(userinfo=b"")
        self._headers = dict(_OWN_HEADERS)
        if url.userinfo:
            login = base64.b64encode(f"{url.username}:{url.password}".encode()).decode()
            self._headers["authorization"] = f"Basic {login}"
        for name, template in config.headers.items():
            self._headers[name.lower()] = value = expand(template, secrets).strip()
            check_header_value(name, value)

        credentials = [self._headers.get("authorization", "").rpartition(" ")[2], url.password]
        credentials += [
            value.strip()
            for name, value in config.headers.items()
            if name.lower() not in _PLAIN_HEADERS
        ]
        if config.url.startswith("${secret:"):
            # Error pages tend to quote the path alone.
            credentials += [url.raw_path.decode(), url.path, url.query.decode()]
        self.hidden = [
            *secrets.values(),
            *map(_in_path, secrets.values()),
            *(value.lower() for value in secrets.values() if value.lower() in url.host),
            *(text for text in credentials if len(text) >= _SHORTEST_CREDENTIAL),
        ]
        self.masker = Masker(self.hidden)

    def request(self, claim: Claim, method: str, url: httpx.URL, *, trusted: bool) -> httpx.Request:
        """Only a trusted request carries the job's headers, the trace and a signature."""
        # Strict servers refuse a bare null, and verifiers of signatures refuse an empty body.
        is_empty = method in ("GET", "HEAD") or (claim.payload == "null" and not self._keys)
        body = b"" if is_empty else claim.payload.encode()
        message_id = f"msg_{self._installation_id}_{claim.run_id}"
        headers = {
            "webhook-id": message_id,
            "taskflow-run-id": str(claim.run_id),
            "taskflow-attempt": str(claim.attempt),
        }
        if tick := tick_text(claim.overrides):
            headers["taskflow-tick"] = tick
        if trusted:
            headers |= trace_headers(claim.overrides)
        if body:
            headers["content-type"] = "application/json"
        headers |= self._headers if trusted else _OWN_HEADERS
        if trusted and self._keys:
            headers |= self._signed(headers["webhook-id"], body)
        # A stream stops httpx from adding Host and Content-Length, which aiohttp does anyway.
        request = httpx.Request(
            method, url, headers=httpx.Headers(headers, "utf-8"), stream=httpx.ByteStream(body)
        )
        request.read()
        return request

    def _signed(self, message_id: str, body: bytes) -> dict[str, str]:
        """As https://www.standardwebhooks.com specifies."""
        timestamp = str(int(time.time()))
        content = f"{message_id}.{timestamp}.".encode() + body
        digests = (base64.b64encode(hmac.digest(key, content, "sha256")) for key in self._keys)
        signatures = " ".join(f"v1,{digest.decode()}" for digest in digests)
        return {"webhook-timestamp": timestamp, "webhook-signature": signatures}


def parse_url(text: str, base: httpx.URL | None = None) -> httpx.URL:
    try:
        url = base.join(text) if base else httpx.URL(text)
        # What the resolver will do, which fails on an empty or overlong label.
        url.raw_host.decode().encode("idna")
    except (httpx.InvalidURL, ValueError):
        raise InvalidInput("url", "is not a valid URL") from None
    # httpx escapes what cannot be in a host, where it should refuse it.
    if b"%" in url.raw_host:
        raise InvalidInput("url", "has a character that cannot be in a host")
    check_url(str(url))
    return url


def _filled_in(url: str, secrets: Mapping[str, str]) -> str:
    """In a login or a query a secret is one value; elsewhere it may span parts of the URL."""
    escaped = {name: quote(value, safe="") for name, value in secrets.items()}
    if parts := _URL_PARTS.fullmatch(url):
        scheme, login, place, query = parts.groups()
        in_path = {name: _in_path(value) for name, value in secrets.items()}
        return scheme + expand(login, escaped) + expand(place, in_path) + expand(query, escaped)
    start, mark, query = url.partition("?")
    return expand(start, secrets) + mark + expand(query, escaped)


def _in_path(value: str) -> str:
    return quote(value, safe="/:@!$&'()*+,;=%?[]")
