"""Workflows and their steps."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple, Protocol

from taskflow.application.ports.gates import Moved
from taskflow.domain.workflows import (
    Fate,
    Step,
    StepKey,
    StepState,
    When,
    WorkflowStatus,
    WorkflowSummary,
)


class NewStep(NamedTuple):
    name: str
    job_id: int
    parents: Sequence[str]
    children: Sequence[str]
    needs: When
    is_batch: bool
    is_held: bool
    delay_ms: int | None
    expires_in_ms: int | None
    run_ids: Sequence[int]


class Held(NamedTuple):
    """Runs that wait for their parents. Their delay and expiry count from their release."""

    run_ids: list[int]
    delay_ms: int | None
    expires_in_ms: int | None


class WorkflowStore(Protocol):
    """`create`, `by_key` and `add_steps` also work on a caller's connection."""

    async def create(self, name: str, runs: int, key: str | None, fingerprint: bytes) -> int | None:
        """None if the idempotency key is taken."""

    async def by_key(self, key: str) -> tuple[int, bytes]:
        """The ID and the fingerprint."""

    async def add_steps(self, workflow_id: int, steps: Sequence[NewStep]) -> None: ...

    async def lock(self, workflow_ids: Collection[int]) -> None:
        """Until the commit."""

    async def overrides_of(self, run_ids: Sequence[int]) -> list[str]:
        """Of those unfinished runs that may be in a workflow."""

    async def shared(self, run_ids: Sequence[int], job_ids: Sequence[int]) -> set[int]:
        """Those runs whose workflow has a step of some other job than these."""

    async def count(self, fates: Mapping[StepKey, Counter[Fate]]) -> list[StepState]:
        """Add to these steps' counts and their workflows', and return the steps as they now are."""

    async def states(self, workflow_id: int) -> list[StepState]:
        """Each after its parents."""

    async def with_parents(self, keys: Collection[StepKey]) -> dict[StepKey, StepState]: ...

    async def hold(self, key: StepKey) -> None: ...

    async def take_held(self, keys: Collection[StepKey]) -> dict[StepKey, Held]:
        """The caller must release or cancel them before it commits."""

    async def release(self, held: Held) -> Moved: ...

    async def fates(self, run_ids: Sequence[int]) -> dict[int, Fate]:
        """Of those that have finished."""

    async def run_ids(self, keys: Collection[StepKey]) -> list[int]:
        """Parents' runs have lower IDs than their children's."""

    async def unfinished(self, keys: Collection[StepKey], limit: int) -> list[int]: ...

    async def slice(
        self, key: StepKey, start: int, limit: int, room: int, only_failed: bool
    ) -> dict[int, int]:
        """Run IDs by place. It stops once their results add up to `room` bytes."""


class WorkflowReader(Protocol):
    async def summary(self, workflow_id: int) -> WorkflowSummary | None: ...

    async def steps(self, workflow_id: int) -> list[Step]: ...

    async def page(
        self,
        status: WorkflowStatus | None,
        before: int | None,
        limit: int,
        job_ids: Sequence[int] | None,
    ) -> list[WorkflowSummary]:
        """Newest first."""
