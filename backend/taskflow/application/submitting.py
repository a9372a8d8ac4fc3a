"""New workflows: checked as a whole, and inserted in one transaction."""

import asyncio
import contextlib
import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import groupby, islice

import msgspec

from taskflow.application.catalog import Catalog, Plan
from taskflow.application.enqueuing import MAX_BULK_BYTES, Enqueuing, characters_in, checked_key
from taskflow.application.inserting import Inserting, StalePlan
from taskflow.application.orders import Order, fingerprint_of, prepare
from taskflow.application.ports.borrowing import CallersConnection
from taskflow.application.ports.runs import NewRuns
from taskflow.application.ports.workflows import NewStep, WorkflowStore
from taskflow.application.progression import chunks
from taskflow.domain.errors import InvalidInput, NotFound, TooLarge
from taskflow.domain.jobs import check_is_not_system
from taskflow.domain.privilege import check_run_options
from taskflow.domain.runs import Overrides
from taskflow.domain.users import Actor, Role
from taskflow.domain.workflows import StepOrder, WorkflowRequest, in_order

# From this size a batch gets statements of its own, which send its placement only once.
_LARGE = 50


class Submitting:
    def __init__(
        self, store: WorkflowStore, catalog: Catalog, enqueuing: Enqueuing, inserting: Inserting
    ) -> None:
        self._store = store
        self._catalog = catalog
        self._enqueuing = enqueuing
        self._inserting = inserting

    async def submit_request(self, actor: Actor, request: WorkflowRequest, key: str | None) -> str:
        """For a workflow that arrived as JSON, and has yet to be checked."""
        actor.require_on_own_jobs(Role.OPERATOR, "submit workflows")
        return await self.submit(actor, request.name, await asyncio.to_thread(request.checked), key)

    async def submit(
        self,
        actor: Actor,
        name: str,
        steps: Sequence[StepOrder],
        key: str | None = None,
        connection: CallersConnection | None = None,
    ) -> str:
        """All of it or nothing. Returns its ID, or that of the first with its idempotency key."""
        actor.require_on_own_jobs(Role.OPERATOR, "submit workflows")
        ordered = in_order(name, steps)
        fingerprint = b""
        if key is not None:
            key = _scoped(actor, checked_key(key))
            fingerprint = await asyncio.to_thread(_fingerprint, name, ordered)
        total = sum(len(step.payloads) for step in steps)
        while True:
            plans = await self._plans(actor, steps)
            # A caller's snapshot may be too old to check the revision in.
            revision = None if connection else min(plan.revision for plan in plans.values())
            with contextlib.suppress(StalePlan):
                async with self._inserting.transaction(connection):
                    if made := await self._store.create(name, total, key, fingerprint):
                        await self._insert(made, ordered, plans, revision)
                        return str(made)
                    earlier, theirs = await self._store.by_key(key or "")
                if theirs != fingerprint:
                    raise InvalidInput("Idempotency-Key", "was already used with another workflow")
                return str(earlier)

    async def _plans(self, actor: Actor, steps: Sequence[StepOrder]) -> dict[str, Plan]:
        """Every refusal comes from here or earlier, before a caller's transaction is written to."""
        plans: dict[str, Plan] = {}
        characters = 0
        for index, step in enumerate(steps):
            if step.job not in plans:
                try:
                    plan = await self._catalog.checked(step.job)
                    plans[step.job] = plan or await self._catalog.load(step.job)
                except NotFound as error:
                    raise InvalidInput(f"steps[{index}].job", str(error)) from None
            plan = plans[step.job]
            actor.check_reaches(plan.job.id)
            check_is_not_system(plan.job)
            check_run_options(actor, plan.job, step.options)
            characters += characters_in(prepare(plan, Order(step.options, step.payloads)))
        if characters > MAX_BULK_BYTES:
            raise TooLarge("steps", "the payloads of a workflow may add up to 32 MiB")
        for job, plan in plans.items():
            orders = [Order(step.options, ()) for step in steps if step.job == job]
            await self._enqueuing.create_queues(plan, orders)
        return plans

    async def _insert(
        self,
        workflow_id: int,
        steps: Sequence[StepOrder],
        plans: Mapping[str, Plan],
        revision: int | None,
    ) -> None:
        # An empty batch has succeeded already, so nothing waits for it.
        awaited = {step.name for step in steps if step.payloads}
        children = defaultdict(list)
        new, pieces = [], []
        for step in steps:
            for parent in step.after:
                children[parent].append(step.name)
            own = Overrides(workflow=str(workflow_id), step=step.name)
            runs = prepare(plans[step.job], Order(step.options, step.payloads, own))
            placement, is_held = runs.placement, not awaited.isdisjoint(step.after)
            if is_held:
                runs = runs._replace(
                    placement=placement._replace(delay_ms=None, expires_in_ms=None)
                )
            pieces += [(is_held, runs._replace(payloads=part)) for part in chunks(runs.payloads)]
            new.append(
                NewStep(
                    step.name,
                    placement.job_id,
                    step.after,
                    children[step.name],
                    step.when,
                    step.is_batch,
                    is_held,
                    placement.delay_ms,
                    placement.expires_in_ms,
                    run_ids=(),
                )
            )
        ids: list[int] = []
        for (is_held, _), group in groupby(pieces, _statement_of):
            inserted = await self._inserting.add(
                [runs for _, runs in group], revision, held=is_held
            )
            ids += inserted.ids
            revision = None
        remaining = iter(ids)
        filled = [
            row._replace(run_ids=list(islice(remaining, len(step.payloads))))
            for row, step in zip(new, steps, strict=True)
        ]
        await self._store.add_steps(workflow_id, filled)


def _scoped(actor: Actor, key: str) -> str:
    """A limited API key meets the idempotency keys only of those with the same jobs."""
    return key if actor.reach is None else f"{sorted(actor.reach)}\n{key}"


def _statement_of(piece: tuple[bool, NewRuns]) -> tuple[bool, object]:
    is_held, runs = piece
    return is_held, object() if len(runs.payloads) >= _LARGE else None


def _fingerprint(name: str, steps: Sequence[StepOrder]) -> bytes:
    meaning = [
        (s.name, s.job, s.after, s.when, fingerprint_of([Order(s.options, s.payloads)]))
        for s in steps
    ]
    return hashlib.sha256(msgspec.json.encode([name, meaning])).digest()
