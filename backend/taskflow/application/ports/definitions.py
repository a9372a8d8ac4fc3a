"""Where jobs are kept."""

from collections.abc import Awaitable, Callable, Collection, Sequence
from contextlib import AbstractAsyncContextManager
from typing import NamedTuple, Protocol

from taskflow.domain.jobs import Declaration, Job, JobDefinition, JobFilter
from taskflow.domain.policies import Defaults
from taskflow.domain.queues import Queue, QueueDefinition
from taskflow.domain.secrets import Secret


class Transactions(Protocol):
    def transaction(self, *, hot: bool = False) -> AbstractAsyncContextManager[None]:
        """Every store call inside commits together. An inner transaction joins the outer."""

    def after_commit(self, action: Callable[[], Awaitable[None] | None]) -> None:
        """Once the open transaction has committed. With none open, a plain action runs at once."""


class Declared(NamedTuple):
    """What code has said about a job."""

    current: Declaration
    digests: list[str]
    """Of every declaration so far; the current one is last."""


class JobStore(Protocol):
    def changing(self) -> AbstractAsyncContextManager[None]:
        """A transaction that waits for other changes to definitions, and raises the revision."""

    async def revision(self) -> int: ...

    async def find(self, reference: str) -> Job | None:
        """By ID or name."""

    async def by_ids(self, ids: Collection[int]) -> list[Job]:
        """Includes removed jobs, whose runs outlive them."""

    async def page(self, where: JobFilter, after: str, offset: int, limit: int) -> list[Job]:
        """In order of name."""

    async def add(self, definition: JobDefinition) -> Job: ...

    async def add_many(self, new: Sequence[tuple[JobDefinition, bool]], by: str) -> list[Job]:
        """Each with whether it is paused. They come back in the same order."""

    async def replace(self, job_id: str, definition: JobDefinition) -> Job: ...

    async def replace_many(
        self, edits: Sequence[tuple[Job, JobDefinition, bool]], by: str
    ) -> list[Job]:
        """Each with whether it is paused."""

    async def set_paused(self, job_id: str, paused: bool, by: str) -> Job: ...

    async def remove(self, job_id: str) -> None: ...

    async def removed_but_gated(self) -> list[Job]: ...

    async def declared(self, names: Collection[str]) -> dict[str, Declared]: ...

    async def set_declared(self, job_id: str, declared: Declared) -> None: ...

    async def defaults(self) -> Defaults: ...

    async def set_defaults(self, defaults: Defaults) -> None: ...


class QueueStore(Protocol):
    async def find(self, name: str) -> Queue | None: ...

    async def page(self, after: str = "", limit: int | None = None) -> list[Queue]:
        """In order of name."""

    async def ensure(self, names: Collection[str]) -> None: ...

    async def put(self, definition: QueueDefinition) -> Queue: ...

    async def set_paused(self, name: str, paused: bool, by: str) -> Queue: ...

    async def remove(self, name: str) -> None: ...


class Sealed(NamedTuple):
    key_id: str
    data: bytes


class SecretStore(Protocol):
    async def page(self, after: str, limit: int) -> list[Secret]: ...

    async def sealed(self, names: Collection[str]) -> dict[str, Sealed]: ...

    async def key_ids(self) -> dict[str, str]:
        """By the secret's name."""

    async def put(self, name: str, sealed: Sealed) -> Secret: ...

    async def remove(self, name: str) -> bool: ...


class Cipher(Protocol):
    def seal(self, name: str, value: str) -> Sealed: ...

    def unseal(self, name: str, sealed: Sealed) -> str: ...
