"""Registering, logging in, and one's own account."""

from litestar import get, post
from litestar.params import JSONBody

from taskflow.api.rest.request import Call
from taskflow.domain.users import Actor, Login, PasswordChange, Registration, Session, Setup

# Anyone may send these, so they are kept small.
_MAX_BODY = 16 * 1024


@get("/auth/setup")
async def get_setup(request: Call) -> Setup:
    """Whether the first admin has yet to register."""
    return Setup(await request.use.auth.pending_setup_token() is not None)


@post("/auth/register", request_max_body_size=_MAX_BODY)
async def register(request: Call, data: JSONBody[Registration]) -> Session:
    """Create the first admin, with the setup token that the server prints."""
    return await request.use.auth.register(data)


@post("/auth/login", status_code=200, request_max_body_size=_MAX_BODY)
async def login(request: Call, data: JSONBody[Login]) -> Session:
    """Exchange an email and a password for a token."""
    return await request.use.auth.login(data, request.address)


@get("/me")
async def me(request: Call) -> Actor:
    """Whom the credential stands for."""
    return request.user


@post("/me/password", status_code=200)
async def change_password(request: Call, data: JSONBody[PasswordChange]) -> Session:
    """Change your password. This ends your other sessions."""
    return await request.use.auth.change_password(request.user, data, request.address)


public_handlers = [get_setup, register, login]
handlers = [me, change_password]
