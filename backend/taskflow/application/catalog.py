"""A process's copy of the definitions that its hot paths need."""

from collections.abc import Collection

import msgspec

from taskflow.application.coalescer import Coalescer
from taskflow.application.ports.definitions import JobStore
from taskflow.domain.errors import NotFound
from taskflow.domain.jobs import Job, Policy, policy_of
from taskflow.domain.runs import Overrides

_decode_overrides = msgspec.json.Decoder(Overrides).decode


class Plan(msgspec.Struct):
    """A job, with what it inherits filled in."""

    job: Job
    policy: Policy
    revision: int

    def policy_for(self, overrides: str | None) -> Policy:
        if overrides is None:
            return self.policy
        own = _decode_overrides(overrides)
        return self.policy.updated(None, own.timeout_ms, own.retry)


class Catalog:
    """Inserts and claims report the revision they saw, so a stale copy is never acted on."""

    def __init__(self, jobs: JobStore) -> None:
        self._jobs = jobs
        self._by_reference: dict[str, Plan] = {}
        self._by_id: dict[int, Plan] = {}
        self._revision = 0
        self._loads = Coalescer(self._load_all, batch_size=10_000, capacity=100_000)

    def cached(self, reference: str) -> Plan | None:
        return self._by_reference.get(reference)

    async def load(self, reference: str) -> Plan:
        plan = await self._loads.submit(reference)
        if plan is None:
            raise NotFound(f"there is no job {reference[:200]!r}")
        return plan

    async def plans(self, job_ids: Collection[int], revision: int | None = None) -> dict[int, Plan]:
        """Plans for at least these jobs, as of `revision` or later."""
        revision = revision or await self._jobs.revision()
        if revision > self._revision:
            self._by_id, self._revision = {}, revision
        plans = self._by_id
        if missing := [job_id for job_id in job_ids if job_id not in plans]:
            for job in await self._jobs.by_ids(missing):
                plans[int(job.id)] = Plan(job, policy_of(job), revision)
        return plans

    async def _load_all(self, references: list[str]) -> list[Plan | None]:
        # Read first: a revision older than the job costs a reload, a newer one would hide a change.
        revision = await self._jobs.revision()
        for reference in set(references):
            if job := await self._jobs.find(reference):
                self._by_reference[reference] = Plan(job, policy_of(job), revision)
            else:
                self._by_reference.pop(reference, None)
        return [self._by_reference.get(reference) for reference in references]
