"""API keys. `{key}` is an ID or a name."""

from litestar import delete, get, post
from litestar.params import FromPath, JSONBody

from taskflow.api.rest.request import Call, Cursor, Limit
from taskflow.domain.documents import Page
from taskflow.domain.keys import ApiKey, IssuedKey, NewKey


@get("/keys")
async def list_keys(request: Call, cursor: Cursor = None, limit: Limit = 100) -> Page[ApiKey]:
    """Newest first, with those that have expired or were revoked."""
    return await request.use.keys.page(request.user, cursor, limit)


@post("/keys", response_headers={"Cache-Control": "no-store"})
async def create_key(request: Call, data: JSONBody[NewKey]) -> IssuedKey:
    """The answer holds its token, which cannot be read again."""
    return await request.use.keys.create(request.user, data)


@get("/keys/{key:str}")
async def get_key(request: Call, key: FromPath[str]) -> ApiKey:
    return await request.use.keys.get(request.user, key)


@delete("/keys/{key:str}")
async def revoke_key(request: Call, key: FromPath[str]) -> None:
    """Its next request is refused, and its open streams end."""
    await request.use.keys.revoke(request.user, key)


handlers = [list_keys, create_key, get_key, revoke_key]
