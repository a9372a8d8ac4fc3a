"""Calls the REST API, and holds every answer to what the OpenAPI document promises."""

import functools
import re
import secrets

import httpx
import yaml
from jsonschema import Draft202012Validator

from taskflow.bootstrap.server import build_use_cases
from taskflow.infrastructure.instances import local_server
from tests.support.waiting import PATIENCE

PASSWORD = "correct horse"

_document = {}


class Api(httpx.AsyncClient):
    def __init__(self, url, token, **options):
        super().__init__(
            base_url=f"{url}/api/v1/",
            headers=bearer(token),
            timeout=PATIENCE,
            trust_env=False,
            verify=False,
            event_hooks={"response": [self._check]},
            **options,
        )
        self.root = url

    async def ok(self, method, path, body=None, **options):
        response = await self.request(method, path, json=body, **options)
        assert response.is_success, response.text
        return response.json() if response.content else None

    async def refusal(self, method, path, body=None, **options):
        """The status, and the field that the problem names."""
        response = await self.request(method, path, json=body, **options)
        assert response.headers["content-type"] == "application/problem+json", response.text
        assert response.json()["status"] == response.status_code
        return response.status_code, response.json().get("field")

    async def ids(self, path, **query):
        return [item["id"] for item in (await self.ok("GET", path, params=query))["items"]]

    async def job(self, handler="noop", **fields):
        """The name of a new job."""
        definition = {"name": f"job-{secrets.token_hex(4)}", "handler": handler, **fields}
        return (await self.ok("POST", "jobs", definition))["name"]

    async def key(self, role, name="program", **fields):
        """Headers that carry a new key."""
        key = await self.ok("POST", "keys", {"name": name, "role": role, **fields})
        return bearer(key["token"])

    async def token(self, role):
        """Of a new user, ROLE@example.com."""
        login = {"email": f"{role}@example.com", "password": PASSWORD}
        await self.ok("POST", "users", login | {"role": role})
        return (await self.ok("POST", "auth/login", login))["token"]

    async def user(self, role):
        """Headers that carry such a token."""
        return bearer(await self.token(role))

    async def enqueue(self, job, **fields):
        return (await self.ok("POST", f"jobs/{job}/runs", fields))["id"]

    async def finished(self, run):
        await self.ok("GET", f"runs/{run}/result", params={"waitMs": PATIENCE * 900})
        return await self.ok("GET", f"runs/{run}")

    async def document(self):
        if not _document:
            _document.update(await self.ok("GET", f"{self.root}/schema"))
        return _document

    async def _check(self, response):
        request = response.request
        if request.url.path == "/schema":
            return
        await response.aread()
        document = await self.document()
        for template, operations in document["paths"].items():
            operation = operations.get(request.method.lower())
            if operation and re.fullmatch(re.sub("{.*?}", "[^/]+", template), request.url.path):
                kind = str(response.status_code) if response.is_success else "default"
                promised = operation["responses"][kind]
                if response.content:
                    media_type = response.headers["content-type"].partition(";")[0]
                    schema = promised["content"][media_type]["schema"]
                    whole = schema | {"components": document["components"]}
                    Draft202012Validator(whole).validate(_decoded(response, media_type))


def _decoded(response, media_type):
    if "yaml" in media_type:
        return yaml.safe_load(response.text)
    return response.json() if "json" in media_type else response.text


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


@functools.cache
def _app():
    from taskflow.api.rest.app import create_app

    return create_app(None)


def in_process(services):
    app = _app()
    app.state.use_cases = use_cases = build_use_cases(services)
    token = use_cases.auth.local_token()
    return Api("http://taskflow.test", token, transport=httpx.ASGITransport(app))


def over_the_network(fleet):
    return Api(*local_server(fleet.settings.home))
