"""Named secrets. No endpoint returns a value."""

from litestar import delete, get, put
from litestar.params import FromPath, JSONBody

from taskflow.api.rest.request import Call, Cursor, Limit
from taskflow.domain.documents import Page
from taskflow.domain.secrets import Secret, SecretValue


@get("/secrets")
async def list_secrets(request: Call, cursor: Cursor = None, limit: Limit = 100) -> Page[Secret]:
    return await request.use.secrets.page(request.user, cursor, limit)


@put("/secrets/{name:str}")
async def set_secret(request: Call, name: FromPath[str], data: JSONBody[SecretValue]) -> Secret:
    return await request.use.secrets.put(request.user, name, data.value)


@delete("/secrets/{name:str}")
async def remove_secret(request: Call, name: FromPath[str]) -> None:
    await request.use.secrets.remove(request.user, name)


handlers = [list_secrets, set_secret, remove_secret]
