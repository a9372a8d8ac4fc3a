"""The gates that runs wait behind, for a pause or a limit."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from typing import NamedTuple, Protocol

from taskflow.application.ports.events import RunChange
from taskflow.domain.limits import Gate, Stage
from taskflow.domain.routes import Lane


class Moved(NamedTuple):
    """Where runs went: into lanes, or to further gates."""

    queued: dict[Lane, list[int]]
    gates: set[str]
    changes: list[RunChange]


class Admitted(NamedTuple):
    moved: Moved
    has_more: bool
    spent_tokens: bool


class Gates(Protocol):
    def locked(self) -> AbstractAsyncContextManager[None]:
        """A transaction in which nobody else admits runs."""

    async def admit(self, stage: Stage, names: Sequence[str], started: Collection[int]) -> Admitted:
        """Let through as many runs as these gates have room for."""

    async def occupied(self, after: str, before: str | None, limit: int) -> list[str]:
        """Gates that have runs behind them, in order of name."""

    async def free_tokens(self) -> list[str]:
        """Return the rate tokens whose window has passed, and name their gates."""

    async def owing(self) -> list[str]:
        """Gates with rate tokens whose window has yet to open."""

    async def add(self, new: Sequence[Gate]) -> None:
        """For jobs that have no runs yet."""

    async def replace(self, wanted: Mapping[int | str, Sequence[Gate]]) -> list[int | str]:
        """Set the gates of jobs, by ID, and of queues. Returns those whose gates changed."""

    async def park(self, owners: Collection[int | str]) -> None:
        """Move their unstarted runs to their first gate."""
