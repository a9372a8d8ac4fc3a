"""A run that an application has enqueued."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from taskflow.domain.durations import Duration, to_ms
from taskflow.domain.errors import RunFailed
from taskflow.domain.reasons import Why
from taskflow.domain.runs import FINISHED, Run, RunStatus
from taskflow.domain.users import LOCAL_ADMIN
from taskflow.sdk.link import Link

R = TypeVar("R")


class RunHandle(Generic[R]):
    __slots__ = ("_decode", "_id", "_link")

    def __init__(self, run_id: int | str, link: Link, decode: Callable[[Any], R]) -> None:
        self._id = run_id
        self._link = link
        self._decode = decode

    def __repr__(self) -> str:
        return f"RunHandle({self.id!r})"

    @property
    def id(self) -> str:
        return str(self._id)

    async def result(self, timeout: Duration | None = None) -> R:
        """Wait for the handler's return value.

        Raises `RunFailed` if the run is dead-lettered or cancelled. After `timeout` it raises
        `TimeoutError`, and the run goes on.
        """
        seconds = None if timeout is None else to_ms(timeout, "timeout") / 1000
        found = await (await self._link.services()).results.wait(self.id, seconds)
        if found.status is RunStatus.SUCCEEDED:
            return self._decode(found.result)
        if found.status in FINISHED:
            raise RunFailed(self.id, found.status, found.error)
        raise TimeoutError(f"run {self.id} is still {found.status}")

    async def info(self) -> Run:
        """The run as it is now, with its attempts and the end of its log."""
        return await (await self._link.services()).runs.get(self.id)

    async def why(self) -> Why:
        """Everything that holds it, each with what would free it."""
        return await (await self._link.services()).explaining.why(self.id)

    async def cancel(self) -> Run:
        return await (await self._link.services()).runs.cancel(LOCAL_ADMIN, self.id)

    async def retry(self) -> Run:
        """Reopen a finished run. Its history is kept."""
        return await (await self._link.services()).runs.retry(LOCAL_ADMIN, self.id)

    def result_sync(self, timeout: Duration | None = None) -> R:
        return self._link.run_sync(self.result(timeout))

    def info_sync(self) -> Run:
        return self._link.run_sync(self.info())

    def why_sync(self) -> Why:
        return self._link.run_sync(self.why())

    def cancel_sync(self) -> Run:
        return self._link.run_sync(self.cancel())

    def retry_sync(self) -> Run:
        return self._link.run_sync(self.retry())
