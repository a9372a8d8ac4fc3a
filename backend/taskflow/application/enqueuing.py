"""The way in. Every new run is checked and prepared here, and then inserted."""

import contextlib
from collections.abc import Callable, Sequence
from functools import partial

from taskflow.application.catalog import Catalog, Plan
from taskflow.application.inserting import Inserting, Request, StalePlan
from taskflow.application.orders import (
    NO_OPTIONS,
    Order,
    Receipt,
    check_count,
    fingerprint_of,
    prepare,
)
from taskflow.application.ports.borrowing import CallersConnection
from taskflow.application.ports.definitions import JobStore, QueueStore
from taskflow.application.ports.runs import (
    IdempotencyKey,
    NewRuns,
)
from taskflow.domain.errors import Forbidden, InvalidInput, TooLarge
from taskflow.domain.jobs import check_is_not_system
from taskflow.domain.privilege import check_run_options
from taskflow.domain.runs import (
    NO_OVERRIDES,
    Overrides,
    RunOptions,
    RunRequest,
    Trigger,
)
from taskflow.domain.users import Actor, Role

MAX_BULK_BYTES = 32 * 1024 * 1024
# A run weighs one unit, and so do this many characters of payload.
_CHARACTERS_PER_UNIT = 1000


class Enqueuing:
    def __init__(
        self, catalog: Catalog, inserting: Inserting, jobs: JobStore, queues: QueueStore
    ) -> None:
        self._catalog = catalog
        self._inserting = inserting
        self._jobs = jobs
        self._queues = queues

    async def enqueue(
        self,
        actor: Actor,
        job: str,
        orders: Sequence[Order],
        key: str | None = None,
        connection: CallersConnection | None = None,
    ) -> Receipt:
        """Accept all of the runs or none.

        When this returns, Postgres has committed them, or will with the caller's transaction.
        """
        return await self.enqueue_with(actor, job, partial(_open, orders), key, connection)

    async def enqueue_with(
        self,
        actor: Actor,
        job: str,
        order: Callable[[Plan], Sequence[Order]],
        key: str | None,
        connection: CallersConnection | None = None,
    ) -> Receipt:
        """For orders that depend on the definitions: they are made again if those change."""
        actor.require_on_own_jobs(Role.OPERATOR, "enqueue runs")
        # A caller's snapshot may be too old to check the revision in.
        cached = await self._catalog.checked(job) if connection else self._catalog.cached(job)
        while True:
            plan = cached or await self._catalog.load(job)
            try:
                actor.check_reaches(plan.job.id)
                orders = order(plan)
                chosen = [options for options, _, _ in orders if options != NO_OPTIONS]
                for options in chosen:
                    check_run_options(actor, plan.job, options)
            except (Forbidden, InvalidInput):
                # A refusal is never checked against the revision, so it must rest on a fresh plan.
                if cached is None:
                    raise
            else:
                if chosen:
                    await self.create_queues(plan, orders)
                request, weight = _request(plan, orders, key, plan is cached and not connection)
                if connection:
                    return await self._inserting.commit_with(connection, request)
                with contextlib.suppress(StalePlan):
                    return await self._inserting.commit(request, weight)
            cached = None

    async def add(self, orders: Sequence[tuple[Plan, Order]], trigger: Trigger) -> list[int]:
        """Insert runs that TaskFlow itself makes, in the open transaction. Returns their IDs."""
        runs = [prepare(plan, order, trigger) for plan, order in orders]
        return (await self._inserting.add(runs)).ids

    async def enqueue_requests(
        self,
        actor: Actor,
        job: str,
        requests: Sequence[RunRequest],
        key: str | None = None,
        trace: Overrides = NO_OVERRIDES,
    ) -> Receipt:
        """For runs that arrived as JSON, and have yet to be checked."""
        check_count(len(requests))
        orders: list[tuple[RunOptions, list[str | None]]] = []
        for index, request in enumerate(requests):
            try:
                options, payload = request.checked()
            except InvalidInput as error:
                raise error.under(f"runs[{index}]") from None
            if not orders or orders[-1][0] != options:
                orders.append((options, []))
            orders[-1][1].append(payload)
        return await self.enqueue(actor, job, [Order(*order, trace) for order in orders], key)

    async def create_queues(self, plan: Plan, orders: Sequence[Order]) -> None:
        if new := {o.queue for o, _, _ in orders if o.queue and o.queue not in plan.queues}:
            async with self._jobs.changing():
                await self._queues.ensure(new)


def _request(
    plan: Plan, orders: Sequence[Order], key: str | None, verify: bool
) -> tuple[Request, int]:
    """With its weight in a batch."""
    runs = [prepare(plan, order) for order in orders]
    count = characters = 0
    for group in runs:
        count += len(group.payloads)
        characters += characters_in(group)
    check_count(count)
    if characters > MAX_BULK_BYTES:
        raise TooLarge("runs", "the payloads of one call may add up to 32 MiB")
    scoped = None if key is None else IdempotencyKey(int(plan.job.id), checked_key(key))
    fingerprint = fingerprint_of(orders) if scoped else b""
    request = Request(plan, runs, count, verify, scoped, fingerprint)
    return request, count + characters // _CHARACTERS_PER_UNIT


def characters_in(runs: NewRuns) -> int:
    return sum(map(len, runs.payloads)) + len(runs.placement.overrides or "") * len(runs.payloads)


def _open(orders: Sequence[Order], plan: Plan) -> Sequence[Order]:
    check_is_not_system(plan.job)
    return orders


def checked_key(key: str) -> str:
    if not 0 < len(key) <= 255 or not key.isprintable():
        raise InvalidInput("Idempotency-Key", "must be 1 to 255 printable characters")
    return key
