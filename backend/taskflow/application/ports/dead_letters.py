"""Dead letters, their groups, and the replays of those."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from taskflow.domain.attempts import Report
from taskflow.domain.dead_letters import DeadLetterGroup
from taskflow.domain.replays import Progress, Replay, ReplayRequest, Sighting


class DeadLetter(NamedTuple):
    run_id: int
    job_id: int
    job: str
    queue: str
    attempt: int
    report: Report


class GroupFilter(NamedTuple):
    group: str | None = None
    job_id: int | None = None
    queue: str | None = None


class DeadLetterStore(Protocol):
    async def unhandled(self, older_than: float, limit: int) -> list[int]: ...

    async def read_unhandled(self, ids: Sequence[int]) -> list[DeadLetter]: ...

    async def mark_handled(self, letters: Sequence[tuple[DeadLetter, str]]) -> set[int]:
        """Each with its fingerprint. Returns the runs that nobody had handled or retried since."""

    async def groups(
        self, where: GroupFilter, after: tuple[int, str] | None, limit: int
    ) -> list[DeadLetterGroup]:
        """Largest first. `after` is a count and a fingerprint."""

    async def places(self, group: str) -> list[tuple[str, str | None]]:
        """Each queue that its runs were in, with each host that they chose for themselves."""


class ReplayStore(Protocol):
    async def add(self, group: DeadLetterGroup, request: ReplayRequest, by: str) -> int | None:
        """None if the group has an active replay."""

    async def find(self, replay_id: int) -> Replay | None: ...

    async def page(self, group: str | None, before: int | None, limit: int) -> list[Replay]:
        """Newest first."""

    async def seconds_until_due(self) -> float | None: ...

    async def lock(self, replay_id: int | None = None) -> Progress | None:
        """Until the commit. With no ID, one that is due and that nobody else holds."""

    async def sightings(self, sent: Mapping[int, int]) -> dict[int, Sighting]: ...

    async def next_letters(self, progress: Progress, limit: int) -> dict[int, int]:
        """The oldest that it has yet to send, each with the number of its last attempt."""

    async def save(self, progress: Progress, rest: float | None) -> None:
        """It is due again in `rest` seconds, or never."""

    async def prune(self) -> None: ...
