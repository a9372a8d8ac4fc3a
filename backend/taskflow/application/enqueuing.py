"""The way in. Every new run is prepared, inserted and published here."""

import contextlib
from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from taskflow.application.admission import Admission
from taskflow.application.catalog import Catalog, Plan
from taskflow.application.coalescer import Coalescer
from taskflow.application.dispatcher import Dispatcher
from taskflow.application.events import Events
from taskflow.application.orders import Order, Receipt, check_count, fingerprint_of, prepare
from taskflow.application.ports.definitions import JobStore, QueueStore, Transactions
from taskflow.application.ports.events import RunChange
from taskflow.application.ports.runs import (
    IdempotencyKey,
    KeyUse,
    NewRuns,
    RunWriter,
)
from taskflow.domain.errors import Contended, Forbidden, InvalidInput, TooLarge, Unavailable
from taskflow.domain.jobs import check_is_not_system
from taskflow.domain.privilege import check_run_options
from taskflow.domain.routes import Lane
from taskflow.domain.runs import (
    RunOptions,
    RunRequest,
    RunStatus,
    Trigger,
)
from taskflow.domain.users import Actor, Role

MAX_BULK_BYTES = 32 * 1024 * 1024
# A run weighs one unit, and so do this many characters of payload.
_CHARACTERS_PER_UNIT = 1000


class _Request(NamedTuple):
    plan: Plan
    runs: list[NewRuns]
    size: int
    verify: bool
    key: IdempotencyKey | None
    fingerprint: bytes


class _StalePlan(Unavailable):
    """Turns back a whole batch. Its requests come again, with fresh plans."""


class Enqueuing:
    def __init__(
        self,
        catalog: Catalog,
        writer: RunWriter,
        jobs: JobStore,
        queues: QueueStore,
        database: Transactions,
        dispatcher: Dispatcher,
        admission: Admission,
        events: Events,
    ) -> None:
        self._events = events
        self._catalog = catalog
        self._writer = writer
        self._jobs = jobs
        self._queues = queues
        self._database = database
        self._dispatcher = dispatcher
        self._admission = admission
        # Runs with keys can wait on locks, so they stay out of the others' way.
        self._plain = Coalescer(self._insert_plain, batch_size=5000, capacity=100_000)
        self._keyed = Coalescer(self._insert_keyed, batch_size=5000, capacity=100_000)

    async def enqueue(
        self, actor: Actor, job: str, orders: Sequence[Order], key: str | None = None
    ) -> Receipt:
        """Accept all of the runs or none. When this returns, Postgres has committed them."""
        return await self.enqueue_with(actor, job, lambda plan: _open(plan, orders), key)

    async def enqueue_with(
        self, actor: Actor, job: str, order: Callable[[Plan], Sequence[Order]], key: str | None
    ) -> Receipt:
        """For orders that depend on the definitions: they are made again if those change."""
        actor.require(Role.OPERATOR, "enqueue runs")
        cached = self._catalog.cached(job)
        while True:
            plan = cached or await self._catalog.load(job)
            try:
                orders = order(plan)
                for options, _, _ in orders:
                    check_run_options(actor, plan.job, options)
            except (Forbidden, InvalidInput):
                # A refusal is never checked against the revision, so it must rest on a fresh plan.
                if cached is None:
                    raise
            else:
                await self._create_queues(plan, orders)
                with contextlib.suppress(_StalePlan):
                    return await self._submit(plan, orders, key, verify=plan is cached)
            cached = None

    async def add(self, orders: Sequence[tuple[Plan, Order]], trigger: Trigger) -> list[int]:
        """Insert runs that TaskFlow itself makes, in the open transaction. Returns their IDs."""
        runs = [prepare(plan, order, trigger) for plan, order in orders]
        inserted = await self._writer.insert_many(runs)
        assert inserted, "only an insert that names a revision can be turned back"
        self._database.after_commit(
            lambda: self._announce([Receipt(inserted.ids, runs, "", inserted)])
        )
        return inserted.ids

    async def enqueue_requests(
        self, actor: Actor, job: str, requests: Sequence[RunRequest], key: str | None = None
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
        return await self.enqueue(actor, job, [Order(*order) for order in orders], key)

    async def _create_queues(self, plan: Plan, orders: Sequence[Order]) -> None:
        if new := {o.queue for o, _, _ in orders if o.queue and o.queue not in plan.queues}:
            async with self._jobs.changing():
                await self._queues.ensure(new)

    async def _submit(
        self, plan: Plan, orders: Sequence[Order], key: str | None, *, verify: bool
    ) -> Receipt:
        runs = [prepare(plan, order) for order in orders]
        count = characters = 0
        for placement, payloads, _ in runs:
            count += len(payloads)
            characters += sum(map(len, payloads)) + len(placement.overrides or "") * len(payloads)
        check_count(count)
        if characters > MAX_BULK_BYTES:
            raise TooLarge("runs", "the payloads of one call may add up to 32 MiB")
        weight = count + characters // _CHARACTERS_PER_UNIT

        if key is None:
            return await self._plain.submit(_Request(plan, runs, count, verify, None, b""), weight)
        scoped = IdempotencyKey(int(plan.job.id), _checked_key(key))
        request = _Request(plan, runs, count, verify, scoped, fingerprint_of(orders))
        try:
            return await self._keyed.submit(request, weight)
        except Contended:
            # Someone's open transaction holds a key. Alone, only those who need it wait for it.
            return (await self._insert_keyed([request], patient=True))[0]

    async def _insert_plain(self, requests: list[_Request]) -> list[Receipt]:
        receipts = await self._insert(requests)
        self._announce(receipts)
        return receipts

    async def _insert_keyed(
        self, requests: list[_Request], *, patient: bool = False
    ) -> list[Receipt]:
        first = {request.key: request for request in reversed(requests) if request.key}
        async with self._database.transaction():
            fingerprints = {key: request.fingerprint for key, request in first.items()}
            uses = await self._writer.reserve_keys(fingerprints, patient=patient)
            for request in requests:
                _check_repeat(request, uses, fingerprints)
            fresh = {key: first[key] for key in reversed(first) if key not in uses}
            made = dict(zip(fresh, await self._insert(list(fresh.values())), strict=True))
            await self._writer.bind_keys({key: receipt.ids for key, receipt in made.items()})
        self._announce(list(made.values()))

        def receipt_for(request: _Request, key: IdempotencyKey) -> Receipt:
            if fresh.get(key) is request:
                return made[key]
            ids = uses[key].run_ids if key in uses else made[key].ids
            return Receipt(ids, request.runs, request.plan.job.name, None)

        return [receipt_for(request, request.key) for request in requests if request.key]

    async def _insert(self, requests: list[_Request]) -> list[Receipt]:
        revision = min((r.plan.revision for r in requests if r.verify), default=None)
        runs = [runs for request in requests for runs in request.runs]
        inserted = await self._writer.insert_many(runs, revision)
        if inserted is None:
            raise _StalePlan
        bounds = pairwise(accumulate((request.size for request in requests), initial=0))
        return [
            Receipt(inserted.ids[start:end], request.runs, request.plan.job.name, inserted)
            for request, (start, end) in zip(requests, bounds, strict=True)
        ]

    def _announce(self, receipts: list[Receipt]) -> None:
        if receipts and receipts[0].inserted:
            self._admission.nudge(receipts[0].inserted.gates)
        for ids, runs, _, inserted in receipts:
            held_back = inserted.held_back if inserted else {}
            start = 0
            for placement, payloads, _ in runs:
                # Runs that share a placement share their first status.
                status = held_back.get(ids[start]) if payloads else RunStatus.WAITING
                if payloads:
                    alike, first = ids[start : start + len(payloads)], status or RunStatus.QUEUED
                    self._events.changed(
                        [RunChange(placement.job_id, placement.queue, first, 0, alike)]
                    )
                if status is None:
                    lane = Lane(placement.route, placement.priority)
                    self._dispatcher.publish(lane, ids[start : start + len(payloads)])
                elif status is RunStatus.DELAYED:
                    self._dispatcher.wake_relay()
                start += len(payloads)


def _open(plan: Plan, orders: Sequence[Order]) -> Sequence[Order]:
    check_is_not_system(plan.job)
    return orders


def _checked_key(key: str) -> str:
    if not 0 < len(key) <= 255 or not key.isprintable():
        raise InvalidInput("Idempotency-Key", "must be 1 to 255 printable characters")
    return key


def _check_repeat(
    request: _Request, uses: dict[IdempotencyKey, KeyUse], fresh: dict[IdempotencyKey, bytes]
) -> None:
    if key := request.key:
        first = uses[key].fingerprint if key in uses else fresh[key]
        if first != request.fingerprint:
            raise InvalidInput("Idempotency-Key", "was already used with a different request")
