"""People. `{user}` is an ID or an email."""

from litestar import delete, get, patch, post
from litestar.params import FromPath, JSONBody

from taskflow.api.rest.request import Call, Cursor, Limit
from taskflow.domain.documents import Page
from taskflow.domain.users import NewUser, User, UserChange


@get("/users")
async def list_users(request: Call, cursor: Cursor = None, limit: Limit = 100) -> Page[User]:
    return await request.use.users.page(request.user, cursor, limit)


@post("/users")
async def create_user(request: Call, data: JSONBody[NewUser]) -> User:
    return await request.use.users.create(request.user, data)


@get("/users/{user:str}")
async def get_user(request: Call, user: FromPath[str]) -> User:
    return await request.use.users.get(request.user, user)


@patch("/users/{user:str}")
async def update_user(request: Call, user: FromPath[str], data: JSONBody[UserChange]) -> User:
    """Change a role or reset a password. Either applies to tokens that are already out."""
    return await request.use.users.update(request.user, user, data)


@delete("/users/{user:str}")
async def remove_user(request: Call, user: FromPath[str]) -> None:
    await request.use.users.remove(request.user, user)


handlers = [list_users, create_user, get_user, update_user, remove_user]
