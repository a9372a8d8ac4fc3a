"""Makes an attempt's call, and judges the answer."""

from typing import Any

import httpx

from taskflow.application.ports.handlers import LocalAttempt, SecretReader
from taskflow.domain.addresses import AddressRules
from taskflow.domain.attempts import Ending, Outcome, Report, ended
from taskflow.domain.documents import convert, within
from taskflow.domain.errors import Forbidden, InvalidInput, TaskFlowError, Unavailable
from taskflow.domain.http_calls import HttpConfig
from taskflow.domain.secrets import names_in
from taskflow.infrastructure.handlers.http_client.answers import excerpt, read_start, retry_after_ms
from taskflow.infrastructure.handlers.http_client.connections import Connections
from taskflow.infrastructure.handlers.http_client.targets import Target, parse_url

_MAX_REDIRECTS = 10


class Caller:
    def __init__(self, rules: AddressRules, secrets: SecretReader, installation_id: str) -> None:
        self._connections = Connections(rules)
        self._secrets = secrets
        self._installation_id = installation_id
        self._revision = -1
        self._targets: dict[int, tuple[dict[str, Any], Target]] = {}

    async def call(self, attempt: LocalAttempt) -> Ending:
        try:
            target = await self._target_of(attempt)
        except TaskFlowError as error:
            # A secret that cannot be read may be set in time, or be readable on another worker.
            return ended(Outcome.FAILED, str(error), permanent=isinstance(error, InvalidInput))
        try:
            response = await self._send(attempt, target)
        except TaskFlowError as error:
            message = target.masker.mask(str(error))
            return ended(Outcome.FAILED, message, permanent=not isinstance(error, Unavailable))
        start, is_whole = await read_start(response)
        return _judged(response, excerpt(response.headers, start, is_whole, target), target.config)

    async def aclose(self) -> None:
        await self._connections.aclose()

    async def _target_of(self, attempt: LocalAttempt) -> Target:
        revision, job_id, raw = attempt.revision, attempt.claim.job_id, attempt.config
        if revision != self._revision:
            self._revision, self._targets = revision, {}
        # Taken before the wait, so that old secrets cannot land in a newer revision's cache.
        targets = self._targets
        known = targets.get(job_id)
        if known and known[0] == raw:
            return known[1]
        with within("config"):
            config = convert(raw, HttpConfig)
        names = names_in(config)
        secrets = await self._secrets.reveal(names, revision) if names else {}
        with within("config"):
            target = Target(config, secrets, self._installation_id)
        targets[job_id] = raw, target
        return target

    async def _send(self, attempt: LocalAttempt, target: Target) -> httpx.Response:
        method, url, trusted = str(target.config.method), target.url, True
        for _ in range(_MAX_REDIRECTS + 1):
            request = target.request(attempt.claim, method, url, trusted=trusted)
            response = await self._connections.send(request)
            if not (target.config.follow_redirects and response.has_redirect_location):
                return response
            await read_start(response)
            status = response.status_code
            try:
                url = parse_url(response.headers["location"], url).copy_with(userinfo=b"")
            except InvalidInput:
                raise Forbidden(f"HTTP {status} redirects to what is not an HTTP URL") from None
            # Any header may be a credential. One that comes back was steered by a stranger.
            trusted = trusted and _origin(url) == _origin(target.url)
            if (status == 303 and method != "HEAD") or (status < 303 and method == "POST"):
                method = "GET"
            line = f"HTTP {status}: following with {method} to {_origin(url)}\n"
            attempt.write("system", target.masker.mask(line), "info")
        raise Forbidden(f"redirected more than {_MAX_REDIRECTS} times")


def _origin(url: httpx.URL) -> str:
    return f"{url.scheme}://{url.netloc.decode()}"


def _judged(response: httpx.Response, body: str | None, config: HttpConfig) -> Ending:
    status = response.status_code
    if config.succeeds_on(status):
        report = Report(http_status=status, response=body)
        return Ending(Outcome.SUCCEEDED, f'{{"status":{status}}}', report)
    error = f"HTTP {status} {httpx.codes.get_reason_phrase(status)}".rstrip()
    if response.has_redirect_location:
        error += ": redirects are followed only with followRedirects"
    return Ending(
        Outcome.FAILED,
        report=Report(error=error, http_status=status, response=body),
        permanent=not config.retries_on(status),
        retry_after_ms=retry_after_ms(response.headers),
    )
