"""The code that a run executes."""

from collections.abc import Awaitable, Callable, Collection
from typing import Any, NamedTuple, Protocol

from taskflow.domain.jobs import Job
from taskflow.domain.logs import Stream
from taskflow.domain.progress import Progress
from taskflow.domain.queues import Queue
from taskflow.domain.settlement import Claim


class ActiveAttempt(Protocol):
    @property
    def claim(self) -> Claim: ...

    @property
    def job(self) -> Job: ...

    def write(self, stream: Stream, text: str, level: str | None = None) -> None:
        """Add to the run's log, from any thread."""

    def report(self, progress: Progress) -> None:
        """From any thread, and as often as it likes: only the latest is kept."""

    def must_stop(self) -> bool:
        """Asking earns the handler a moment to stop by itself."""


class LocalAttempt(ActiveAttempt, Protocol):
    """What a built-in handler gets, since it always runs in the executor."""

    @property
    def config(self) -> dict[str, Any]:
        """The job's, or the run's own. The job's is one object until definitions change."""

    @property
    def queue(self) -> Queue | None: ...

    @property
    def revision(self) -> int:
        """Of the definitions, which includes the secrets."""

    async def room_in_log(self) -> None:
        """Wait while Postgres is far behind."""


class Handler(NamedTuple):
    call: Callable[[Any], Awaitable[Any] | Any]
    """Takes the attempt. Returns the run's result, or an `Ending` when there is more to tell."""
    is_async: bool = True
    trusted: bool = False
    """Built in: it neither blocks nor crashes its process, so it is never isolated."""


class SecretReader(Protocol):
    async def reveal(self, names: Collection[str], revision: int) -> dict[str, str]:
        """Raises a `TaskFlowError` that says why, if one is missing or cannot be decrypted."""
