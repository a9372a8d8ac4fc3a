"""Requests in, structs or errors out."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import datetime
from typing import Any, TypeVar, cast
from urllib.parse import quote

import httpx
import msgspec

from taskflow.domain.documents import MAX_PAGE, Page, without_nones
from taskflow.domain.errors import InvalidInput, TaskFlowError, Throttled, Unavailable
from taskflow.domain.payloads import check_value
from taskflow.domain.problems import Problem, error_of
from taskflow.domain.tracing import trace_headers
from taskflow.infrastructure.instances import local_server
from taskflow.infrastructure.logins import saved_token
from taskflow.infrastructure.tracing import current_trace
from taskflow.settings import Settings

T = TypeVar("T")


def locate(settings: Settings, token: str | None) -> tuple[str, str | None]:
    if settings.url:
        return settings.url, token or settings.token or saved_token(settings.home, settings.url)
    url, local_token = local_server(settings.home)
    return url, token or settings.token or local_token


def segment(value: str) -> str:
    """A name as one step of a path, whatever it holds."""
    if value in ("", ".", "..") or "/" in value or not value.isprintable():
        raise InvalidInput("", f"{value!r} is not a name or an ID")
    return quote(value, safe="")


class Http:
    def __init__(self, url: str, token: str | None) -> None:
        self._url = url
        is_local = httpx.URL(url).host in ("127.0.0.1", "::1", "localhost")
        self._client = httpx.Client(
            base_url=f"{url}/api/v1/",
            timeout=httpx.Timeout(120, connect=5),
            headers={"Content-Type": "application/json"},
            # A proxy must not see the local credential. Without TLS or redirects there are no
            # certificates to check, and loading them is a tenth of a command's time.
            trust_env=not is_local,
            verify=not (is_local and url.startswith("http://")),
        )
        if token:
            self.use_token(token)

    def use_token(self, token: str) -> None:
        self._client.headers["Authorization"] = f"Bearer {_checked(token.strip())}"

    def get(self, path: str, into: type[T], **query: Any) -> T:
        return self.send("GET", path, into, query=query)

    def post(self, path: str, into: type[T], body: Any = None, key: str | None = None) -> T:
        return self.send("POST", path, into, body, key=key)

    def delete(self, path: str) -> None:
        self.send("DELETE", path, type(None))

    def items(self, path: str, into: type[T], limit: int | None, **query: Any) -> Iterator[T]:
        """Every item of a list, or its first `limit`, fetched a page at a time."""
        page_type: Any = Page[into]  # type: ignore[valid-type]
        while limit is None or limit > 0:
            page = self.get(path, page_type, **query, limit=min(limit or MAX_PAGE, MAX_PAGE))
            yield from page.items
            if page.next_cursor is None:
                return
            query["cursor"] = page.next_cursor
            limit = limit and limit - len(page.items)

    def send(
        self,
        method: str,
        path: str,
        into: type[T],
        body: Any = None,
        *,
        query: Mapping[str, Any] | None = None,
        key: str | None = None,
    ) -> T:
        check_value(body, "")
        headers = httpx.Headers(None if key is None else {b"Idempotency-Key": _quoted(key)})
        headers.update(trace_headers(current_trace()))
        with self._reaching():
            response = self._client.request(
                method,
                path,
                params=_parameters(query or {}),
                content=None if body is None else msgspec.json.encode(body),
                headers=headers,
            )
        return self._decoded(response, into)

    def stream(self, path: str, **query: Any) -> httpx.Response:
        """A successful response with its body unread. The caller closes it."""
        with self._reaching():
            request = self._client.build_request("GET", path, params=_parameters(query))
            response = self._client.send(request, stream=True)
            if not response.is_success:
                response.read()
                self._decoded(response, type(None))
        return response

    def download(self, path: str, **query: Any) -> Iterator[bytes]:
        """Raises `Unavailable` if it is cut short."""
        with closing(self.stream(path, **query)) as response, self._reaching():
            yield from response.iter_bytes()

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except httpx.TransportError as error:
            raise Unavailable(f"cannot reach TaskFlow at {self._url}: {error}") from None

    def _decoded(self, response: httpx.Response, into: type[T]) -> T:
        try:
            if not response.is_success:
                error = error_of(msgspec.json.decode(response.content, type=Problem))
                if isinstance(error, Throttled):
                    error.retry_after = int(response.headers["Retry-After"])
                raise error
            if into is bytes:
                return cast(T, response.content)
            return msgspec.json.decode(response.content or b"null", type=into)
        except msgspec.DecodeError:
            kind = Unavailable if response.is_server_error else TaskFlowError
            raise kind(
                f"{self._url} answered {response.status_code}, but not as TaskFlow does"
            ) from None

    def close(self) -> None:
        self._client.close()


def _parameters(query: Mapping[str, Any]) -> dict[str, Any]:
    parameters = {
        name: value.isoformat() if isinstance(value, datetime) else value
        for name, value in without_nones(dict(query)).items()
    }
    check_value(parameters, "")
    return parameters


def _checked(token: str) -> str:
    # httpx would refuse it too, but with the token in its message.
    if not (token and token.isascii() and token.isprintable()):
        raise InvalidInput("token", "must be one line of ASCII")
    return token


def _quoted(key: str) -> bytes:
    if not key.isprintable():
        raise InvalidInput("Idempotency-Key", "must be printable")
    return b'"%s"' % key.replace("\\", "\\\\").replace('"', '\\"').encode()


class Resource:
    def __init__(self, http: Http) -> None:
        self._http = http
