"""Proving who is asking."""

import hmac

from taskflow.application.audit import Audit
from taskflow.application.coalescer import Coalescer
from taskflow.application.ports.keys import KeyStore
from taskflow.application.ports.users import Account, Passwords, Throttle, Tokens, UserStore
from taskflow.application.rate_limits import RateLimits
from taskflow.domain.errors import Conflict, Forbidden, InvalidInput, Throttled, Unauthenticated
from taskflow.domain.keys import KEY_PREFIX, digest_of
from taskflow.domain.users import (
    LOCAL_ADMIN,
    Actor,
    Login,
    PasswordChange,
    Registration,
    Role,
    Session,
    checked_email,
    normal_email,
)

LOCAL_TOKEN_LIFETIME = 30 * 24 * 3600

# Wrong passwords allowed in a window. The tight limit is on the pair of address and email, so
# that a stranger cannot cheaply lock someone out.
_WINDOW = 15 * 60
_PER_PAIR = 10
_PER_ADDRESS = 100
_PER_EMAIL = 100


class Auth:
    def __init__(
        self,
        users: UserStore,
        passwords: Passwords,
        tokens: Tokens,
        throttle: Throttle,
        setup_token: str,
        token_lifetime: float,
        keys: KeyStore,
        limits: RateLimits,
        audit: Audit,
    ) -> None:
        self._users = users
        self._passwords = passwords
        self._tokens = tokens
        self._throttle = throttle
        self._setup_token = setup_token
        self._token_lifetime = token_lifetime
        self._keys = keys
        self._limits = limits
        self._audit = audit
        # Concurrent requests share a look-up, but only one that began after they arrived:
        # nothing is cached, so a revocation applies at once on every server.
        self._key_holders = Coalescer(self._find_key_holders, batch_size=1000, capacity=100_000)
        self._accounts = Coalescer(self._find_accounts, batch_size=1000, capacity=100_000)

    async def pending_setup_token(self) -> str | None:
        return None if await self._users.count_admins() else self._setup_token

    def local_token(self) -> str:
        return self._tokens.issue(LOCAL_ADMIN.id, 0, LOCAL_TOKEN_LIFETIME)

    async def admit(self, token: str | None, address: str) -> Actor:
        """Authenticate a request, and count it towards its rate limit."""
        try:
            if token is None:
                raise Unauthenticated("send a token in the header `Authorization: Bearer <token>`")
            actor = await self.authenticate(token)
        except Unauthenticated:
            self._limits.count_anonymous(address)
            raise
        self._limits.count_credential(actor)
        return actor

    async def authenticate(self, token: str) -> Actor:
        if token.startswith(KEY_PREFIX):
            if holder := await self._key_holders.submit(digest_of(token)):
                return holder
            raise Unauthenticated("the key is unknown, revoked or expired")
        subject, version = self._tokens.read(token)
        if subject == LOCAL_ADMIN.id:
            return LOCAL_ADMIN
        # The role comes from the database, not the token, so that a change applies at once.
        account = await self._accounts.submit(subject)
        if account is None or account.credential_version != version:
            raise Unauthenticated("the token is no longer valid: log in again")
        return _actor(account)

    async def register(self, registration: Registration) -> Session:
        """Creates the first admin, and nobody else."""
        await self._check_setup_is_open()
        if not hmac.compare_digest(registration.setup_token.encode(), self._setup_token.encode()):
            raise Forbidden("setupToken must be the token that `taskflow start` prints")
        email = checked_email(registration.email)
        password_hash = await self._passwords.hash(registration.password)
        async with self._users.changing():
            await self._check_setup_is_open()
            if await self._users.find(email):
                raise Conflict(f"a user with the email {email} already exists")
            account = await self._users.add(email, password_hash, Role.ADMIN)
            await self._audit.record(_actor(account), "user.create", email, None, account.user)
        return self._session(account)

    async def login(self, login: Login, address: str) -> Session:
        account = await self._verify(normal_email(login.email), login.password, address)
        if account is None:
            raise Unauthenticated("the email or the password is wrong")
        return self._session(account)

    async def change_password(self, actor: Actor, change: PasswordChange, address: str) -> Session:
        """Ends every other session, and returns a new one."""
        if actor.email is None:
            raise Forbidden("this credential is not a user account, so it has no password")
        if await self._verify(actor.email, change.current_password, address) is None:
            raise InvalidInput("currentPassword", "is wrong")
        password_hash = await self._passwords.hash(change.password)
        async with self._users.changing():
            account = await self._users.find(actor.id)
            if account is None:
                raise Unauthenticated("this user was removed")
            account = await self._users.update(actor.id, account.user.role, password_hash)
            await self._audit.record(actor, "user.set_password", account.user.email)
        return self._session(account)

    async def _find_key_holders(self, digests: list[bytes]) -> list[Actor | None]:
        found = await self._keys.use(set(digests))
        return [found.get(digest) for digest in digests]

    async def _find_accounts(self, ids: list[str]) -> list[Account | None]:
        found = {user_id: await self._users.find(user_id) for user_id in set(ids)}
        return [found[user_id] for user_id in ids]

    async def _verify(self, email: str, password: str, address: str) -> Account | None:
        account = await self._users.find(email) if "@" in email else None
        # Guesses count against one password, so a reset lets its owner straight back in.
        target = f"{email} {account.credential_version if account else 0}"
        limits = {
            f"login {address} {target}": _PER_PAIR,
            f"login from {address}": _PER_ADDRESS,
            f"login as {target}": _PER_EMAIL,
        }
        # Counted before the check and refunded after, or guesses in parallel would all pass.
        for key, limit in limits.items():
            if wait := await self._throttle.hit(key, limit, _WINDOW):
                raise Throttled(f"too many failed logins: try again in {wait} seconds", wait)
        if not await self._passwords.verify(password, account.password_hash if account else None):
            return None
        for key in limits:
            await self._throttle.refund(key)
        return account

    async def _check_setup_is_open(self) -> None:
        if await self._users.count_admins():
            raise Forbidden("registration is closed: ask an admin to add you")

    def _session(self, account: Account) -> Session:
        user, _, version = account
        return Session(self._tokens.issue(user.id, version, self._token_lifetime), user)


def _actor(account: Account) -> Actor:
    return Actor(account.user.id, account.user.role, account.user.email)
