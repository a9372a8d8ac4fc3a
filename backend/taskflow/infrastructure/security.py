"""Password hashes and signed tokens."""

import asyncio
import functools
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import jwt
from passlib.context import CryptContext

from taskflow.domain.errors import Unauthenticated

_REMEMBERED_TOKENS = 1000


class Argon2Passwords:
    def __init__(self) -> None:
        self._context = CryptContext(schemes=["argon2"])
        # A hash takes a tenth of a second and 64 MB: off the loop, and only two at a time.
        self._threads = ThreadPoolExecutor(2, "passwords")

    async def hash(self, password: str) -> str:
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._threads, self._context.hash, password)

    async def verify(self, password: str, password_hash: str | None) -> bool:
        loop = asyncio.get_running_loop()
        verify = self._context.verify
        return await loop.run_in_executor(self._threads, verify, password, password_hash)


class JwtTokens:
    def __init__(self, key: str) -> None:
        self._key = key
        # A signature stays valid, so it is checked once. `read` checks the expiry every time.
        self._claims_of = functools.lru_cache(_REMEMBERED_TOKENS)(self._verify)

    def issue(self, subject: str, version: int, lifetime: float) -> str:
        claims = {"sub": subject, "ver": version, "exp": round(time.time() + lifetime)}
        return jwt.encode(claims, self._key, "HS256")

    def read(self, token: str) -> tuple[str, int]:
        claims = self._claims_of(token)
        if claims["exp"] <= time.time():
            raise Unauthenticated("the token has expired: log in again")
        return claims["sub"], claims["ver"]

    def _verify(self, token: str) -> dict[str, Any]:
        try:
            return jwt.decode(
                token, self._key, ["HS256"], {"require": ["sub", "ver", "exp"], "verify_exp": False}
            )
        except jwt.InvalidTokenError:
            raise Unauthenticated("the token is not valid") from None
