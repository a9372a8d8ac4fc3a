"""What a step can read of the steps that it waited for."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from typing import Any, NamedTuple, TypeAlias, TypeVar, overload

import msgspec

from taskflow.domain.documents import MAX_PAGE, Page, convert, within
from taskflow.domain.errors import InvalidInput, RunFailed
from taskflow.domain.runs import RunStatus
from taskflow.domain.workflows import StepResult
from taskflow.sdk.link import Link

T = TypeVar("T")

ReadPage: TypeAlias = Callable[[str | None, str, int], Awaitable[Page[StepResult]]]
"""Takes one parent step or None for all, a cursor and a limit."""


class Parent(NamedTuple):
    step: str
    run_id: str
    status: RunStatus
    result: Any
    error: str | None


class Parents:
    """Loop over it with `for` or `async for`. It reads a page at a time, and only when asked."""

    def __init__(self, read: ReadPage, link: Link, step: str | None = None) -> None:
        self._read = read
        self._link = link
        self._step = step

    def __getitem__(self, step: str) -> "Parents":
        """Only the runs of one parent step."""
        return Parents(self._read, self._link, step)

    async def __aiter__(self) -> AsyncIterator[Parent]:
        cursor: str | None = ""
        while cursor is not None:
            page = await self._page(cursor)
            for run in page.items:
                yield _parent(run)
            cursor = page.next_cursor

    def __iter__(self) -> Iterator[Parent]:
        cursor: str | None = ""
        while cursor is not None:
            page = self._link.run_sync(self._page(cursor))
            yield from map(_parent, page.items)
            cursor = page.next_cursor

    @overload
    async def result(self, into: type[T]) -> T: ...
    @overload
    async def result(self) -> Any: ...

    async def result(self, into: Any = Any) -> Any:
        """What the one parent run returned. Raises `RunFailed` if it did not succeed."""
        page = await self._page("", limit=2)
        if len(page.items) != 1 or (
            page.next_cursor and (await self._page(page.next_cursor)).items
        ):
            problem = (
                "several: pick a step with [name], or loop over them" if page.items else "none"
            )
            raise InvalidInput("parents", f"result() is for one run, and there are {problem}")
        parent = _parent(page.items[0])
        if parent.status is not RunStatus.SUCCEEDED:
            raise RunFailed(parent.run_id, parent.status, parent.error)
        with within("result"):
            return convert(parent.result, into)

    @overload
    def result_sync(self, into: type[T]) -> T: ...
    @overload
    def result_sync(self) -> Any: ...

    def result_sync(self, into: Any = Any) -> Any:
        return self._link.run_sync(self.result(into))

    async def _page(self, cursor: str, limit: int = MAX_PAGE) -> Page[StepResult]:
        return await self._read(self._step, cursor, limit)


def _parent(run: StepResult) -> Parent:
    return Parent(run.step, run.id, run.status, msgspec.json.decode(run.result), run.error)
