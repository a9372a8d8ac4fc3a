"""Where jobs are kept."""

from collections.abc import Collection
from contextlib import AbstractAsyncContextManager
from typing import NamedTuple, Protocol

from taskflow.domain.jobs import Job, JobDefinition, JobFilter, JobStatus


class Transactions(Protocol):
    def transaction(self) -> AbstractAsyncContextManager[None]:
        """Every store call inside commits together. An inner transaction joins the outer."""


class Declared(NamedTuple):
    """What code has said about a job."""

    current: JobDefinition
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

    async def replace(self, job_id: str, definition: JobDefinition) -> Job: ...

    async def set_status(self, job_id: str, status: JobStatus) -> Job: ...

    async def remove(self, job_id: str) -> None: ...

    async def declared(self, names: Collection[str]) -> dict[str, Declared]: ...

    async def set_declared(self, job_id: str, declared: Declared) -> None: ...
