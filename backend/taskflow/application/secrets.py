"""Named secrets: admins write them, and only handlers read them."""

from collections.abc import Collection

from taskflow.application.audit import Audit
from taskflow.application.paging import name_cursor, page_by_name
from taskflow.application.patience import patiently
from taskflow.application.ports.definitions import Cipher, JobStore, SecretStore
from taskflow.domain.documents import Page
from taskflow.domain.errors import Conflict, InvalidInput, NotFound
from taskflow.domain.policies import SigningSecret
from taskflow.domain.secrets import CALLBACK_SECRET, Secret, check_secret_name
from taskflow.domain.users import Actor, Role


class Secrets:
    def __init__(
        self, store: SecretStore, jobs: JobStore, cipher: Cipher, callback_secret: str, audit: Audit
    ) -> None:
        self._store = store
        self._jobs = jobs
        self._cipher = cipher
        self._callback_secret = callback_secret
        self._revealed = {CALLBACK_SECRET: callback_secret}
        self._revision = 0
        self._audit = audit

    async def page(self, actor: Actor, cursor: str | None, limit: int) -> Page[Secret]:
        actor.require(Role.ADMIN, "list secrets")
        rows = await self._store.page(name_cursor(cursor), limit + 1)
        return page_by_name(rows, limit, lambda secret: secret.name)

    async def put(self, actor: Actor, name: str, value: str) -> Secret:
        actor.require(Role.ADMIN, "set secrets")
        check_secret_name(name, "name")
        if name == CALLBACK_SECRET:
            raise InvalidInput("name", "is TaskFlow's own")
        sealed = self._cipher.seal(name, value)
        async with self._jobs.changing():
            # Replacing is always allowed, since that is how a key is changed.
            keys = await self._store.key_ids()
            if keys and name not in keys and sealed.key_id not in keys.values():
                raise Conflict(
                    "the other secrets were encrypted with another key than this server's: "
                    "set TASKFLOW_SECRET_KEY to that one, or set those secrets again first"
                )
            action = "secret.update" if name in keys else "secret.create"
            await self._audit.record(actor, action, name)
            return await self._store.put(name, sealed)

    async def remove(self, actor: Actor, name: str) -> None:
        actor.require(Role.ADMIN, "remove secrets")
        check_secret_name(name, "name")
        async with self._jobs.changing():
            if not await self._store.remove(name):
                raise NotFound(f"there is no secret {name!r}")
            await self._audit.record(actor, "secret.remove", name)

    def signing_secret(self, actor: Actor) -> SigningSecret:
        actor.require(Role.ADMIN, "read the secret that signs callbacks")
        return SigningSecret(self._callback_secret)

    async def reveal(self, names: Collection[str], revision: int) -> dict[str, str]:
        if revision > self._revision:
            self._revealed, self._revision = {CALLBACK_SECRET: self._callback_secret}, revision
        revealed = self._revealed
        if missing := [name for name in names if name not in revealed]:
            # An outage must not cost the run an attempt.
            found = await patiently(lambda: self._store.sealed(missing))
            for name in missing:
                if name not in found:
                    raise NotFound(f"there is no secret {name}: run `taskflow secrets set {name}`")
                revealed[name] = self._cipher.unseal(name, found[name])
        return {name: revealed[name] for name in names}
