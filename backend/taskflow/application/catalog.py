"""A process's copy of the definitions that its hot paths need."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from taskflow.application.coalescer import Coalescer
from taskflow.application.ports.definitions import JobStore, QueueStore
from taskflow.application.ports.runs import NewRuns
from taskflow.domain.errors import NotFound
from taskflow.domain.jobs import Job
from taskflow.domain.limits import Gate, Stage
from taskflow.domain.policies import Defaults, Policy, policy_of
from taskflow.domain.queues import Queue
from taskflow.domain.runs import parse_overrides


class _Shared(NamedTuple):
    revision: int
    defaults: Defaults
    queues: Mapping[str, Queue]


class Plan:
    """A job, with what it inherits filled in."""

    def __init__(self, job: Job, shared: _Shared) -> None:
        self.job = job
        self.revision, self._defaults, self.queues = shared
        self.usual: NewRuns | None = None
        """A run that has no options, less its payload. Most are such, so it is made once."""
        self._policies: dict[str, Policy] = {}
        self._gates: dict[str, list[Gate]] = {}

    def policy_for(self, queue: str, overrides: str | None = None) -> Policy:
        policy = self._policies.get(queue)
        if policy is None:
            timeout_ms = self.queues[queue].timeout_ms if queue in self.queues else None
            policy = self._policies[queue] = policy_of(self.job, self._defaults, timeout_ms)
        if overrides is None:
            return policy
        own = parse_overrides(overrides)
        return policy.updated(None, own.timeout_ms, own.retry, own.callbacks)

    def gates(self, queue: str) -> list[Gate]:
        if queue not in self._gates:
            theirs = self.queues[queue].gates if queue in self.queues else []
            self._gates[queue] = self.job.gates + theirs
        return self._gates[queue]

    def gate_names(self, queue: str, key_gate: str, *, only_rated: bool = False) -> list[str]:
        """The gates that one run has passed."""
        return [
            key_gate if gate.stage is Stage.KEY else gate.name
            for gate in self.gates(queue)
            if gate.rate or not only_rated
        ]


class Catalog:
    """Inserts and claims report the revision they saw, so a stale copy is never acted on."""

    def __init__(self, jobs: JobStore, queues: QueueStore) -> None:
        self._jobs = jobs
        self._queues = queues
        self._by_reference: dict[str, Plan] = {}
        self._by_id: dict[int, Plan] = {}
        self._shared = _Shared(0, Defaults(), {})
        self._loads = Coalescer(self._load_all, batch_size=10_000, capacity=100_000)

    def cached(self, reference: str) -> Plan | None:
        return self._by_reference.get(reference)

    async def checked(self, reference: str) -> Plan | None:
        """The cached plan, if it is still current."""
        plan = self.cached(reference)
        return plan if plan and plan.revision == await self._jobs.revision() else None

    async def load(self, reference: str) -> Plan:
        plan = await self._loads.submit(reference)
        if plan is None:
            raise NotFound(f"there is no job {reference[:200]!r}")
        return plan

    async def plans(self, job_ids: Collection[int], revision: int | None = None) -> dict[int, Plan]:
        """Plans for at least these jobs, as of `revision` or later."""
        shared = await self._as_of(revision or await self._jobs.revision())
        plans = self._by_id
        if missing := [job_id for job_id in job_ids if job_id not in plans]:
            for job in await self._jobs.by_ids(missing):
                plans[int(job.id)] = Plan(job, shared)
        return plans

    async def known_plans(self, job_ids: Collection[int]) -> dict[int, Plan]:
        """As of the last claim, which saves asking for the revision."""
        return await self.plans(job_ids, self._shared.revision)

    async def _as_of(self, revision: int) -> _Shared:
        if revision > self._shared.revision:
            queues = {queue.name: queue for queue in await self._queues.page()}
            shared = _Shared(revision, await self._jobs.defaults(), queues)
            if revision > self._shared.revision:
                self._shared, self._by_id = shared, {}
        return self._shared

    async def _load_all(self, references: list[str]) -> list[Plan | None]:
        # Read first: a revision older than the job costs a reload, a newer one would hide a change.
        shared = await self._as_of(await self._jobs.revision())
        for reference in set(references):
            if job := await self._jobs.find(reference):
                self._by_reference[reference] = Plan(job, shared)
            else:
                self._by_reference.pop(reference, None)
        return [self._by_reference.get(reference) for reference in references]
