"""The stored defaults."""

from typing import Any

from litestar import get, patch
from litestar.params import JSONBody

from taskflow.api.rest.request import Call
from taskflow.domain.policies import Defaults, SigningSecret


@get("/config")
async def get_defaults(request: Call) -> Defaults:
    return await request.use.defaults.show(request.user)


@patch("/config")
async def update_defaults(request: Call, data: JSONBody[dict[str, Any]]) -> Defaults:
    """A JSON merge patch: null resets a field."""
    return await request.use.defaults.update(request.user, data)


@get("/config/signing-secret")
async def get_signing_secret(request: Call) -> SigningSecret:
    return request.use.secrets.signing_secret(request.user)


handlers = [get_defaults, update_defaults, get_signing_secret]
