"""The code that a run executes."""

from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple, Protocol

from taskflow.domain.jobs import Job
from taskflow.domain.logs import Stream
from taskflow.domain.settlement import Claim


class ActiveAttempt(Protocol):
    @property
    def claim(self) -> Claim: ...

    @property
    def job(self) -> Job: ...

    def write(self, stream: Stream, text: str, level: str | None = None) -> None:
        """Add to the run's log, from any thread."""


class Handler(NamedTuple):
    call: Callable[[ActiveAttempt], Awaitable[Any] | Any]
    """Returns the run's result, or an `Ending` when there is more to tell."""
    is_async: bool = True
    trusted: bool = False
    """Built in: it neither blocks nor crashes its process, so it is never isolated."""
