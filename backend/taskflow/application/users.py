"""Managing people."""

from taskflow.application.audit import Audit
from taskflow.application.paging import id_cursor, page_of
from taskflow.application.ports.users import Account, Passwords, UserStore
from taskflow.domain.documents import Page
from taskflow.domain.errors import Conflict, NotFound
from taskflow.domain.users import (
    Actor,
    NewUser,
    Role,
    User,
    UserChange,
    checked_email,
    normal_email,
)


class Users:
    def __init__(self, store: UserStore, passwords: Passwords, audit: Audit) -> None:
        self._store = store
        self._passwords = passwords
        self._audit = audit

    async def page(self, actor: Actor, cursor: str | None, limit: int) -> Page[User]:
        actor.require(Role.ADMIN, "list users")
        rows = await self._store.page(id_cursor(cursor or "0"), limit + 1)
        return page_of(rows, limit, lambda user: user.id)

    async def get(self, actor: Actor, reference: str) -> User:
        actor.require(Role.ADMIN, "read users")
        return (await self._account(reference)).user

    async def create(self, actor: Actor, new: NewUser) -> User:
        actor.require(Role.ADMIN, "add users")
        email = checked_email(new.email)
        password_hash = await self._passwords.hash(new.password)
        async with self._store.changing():
            if await self._store.find(email):
                raise Conflict(f"a user with the email {email} already exists")
            user = (await self._store.add(email, password_hash, new.role)).user
            await self._audit.record(actor, "user.create", email, None, user)
        return user

    async def update(self, actor: Actor, reference: str, change: UserChange) -> User:
        actor.require(Role.ADMIN, "change users")
        password_hash = await self._passwords.hash(change.password) if change.password else None
        async with self._store.changing():
            user = (await self._account(reference)).user
            role = change.role or user.role
            if role is not Role.ADMIN:
                await self._check_is_not_last_admin(user)
            changed = (await self._store.update(user.id, role, password_hash)).user
            await self._audit.record(actor, "user.update", user.email, user, changed)
            if password_hash:
                await self._audit.record(actor, "user.set_password", user.email)
        return changed

    async def remove(self, actor: Actor, reference: str) -> None:
        actor.require(Role.ADMIN, "remove users")
        async with self._store.changing():
            user = (await self._account(reference)).user
            await self._check_is_not_last_admin(user)
            await self._store.remove(user.id)
            await self._audit.record(actor, "user.remove", user.email, user, None)

    async def _account(self, reference: str) -> Account:
        account = await self._store.find(normal_email(reference))
        if account is None:
            raise NotFound(f"there is no user {reference[:254]!r}")
        return account

    async def _check_is_not_last_admin(self, user: User) -> None:
        if user.role is Role.ADMIN and await self._store.count_admins() == 1:
            raise Conflict(f"{user.email} is the last admin: make someone else an admin first")
