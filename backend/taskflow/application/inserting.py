"""Commits prepared runs, in batches, and tells the fleet about them."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import partial
from itertools import accumulate, pairwise
from typing import NamedTuple

from taskflow.application.admission import Admission
from taskflow.application.catalog import Plan
from taskflow.application.coalescer import Coalescer
from taskflow.application.dispatcher import Dispatcher
from taskflow.application.events import Events
from taskflow.application.merging import Merging
from taskflow.application.orders import Receipt
from taskflow.application.ports.borrowing import Borrowing, CallersConnection
from taskflow.application.ports.definitions import Transactions
from taskflow.application.ports.events import RunChange
from taskflow.application.ports.runs import IdempotencyKey, Inserted, NewRuns, RunWriter
from taskflow.domain.errors import Contended, InvalidInput, Unavailable
from taskflow.domain.routes import Lane
from taskflow.domain.runs import RunStatus


class Request(NamedTuple):
    plan: Plan
    runs: list[NewRuns]
    size: int
    verify: bool
    """Whether the plan may be stale."""
    key: IdempotencyKey | None
    fingerprint: bytes

    @property
    def is_keyed(self) -> bool:
        return self.key is not None or any(group.exclusive for group in self.runs)


class StalePlan(Unavailable):
    """Turns back a whole batch. Its requests come again, with fresh plans."""


class Inserting:
    def __init__(
        self,
        writer: RunWriter,
        merging: Merging,
        database: Transactions,
        borrowing: Borrowing,
        dispatcher: Dispatcher,
        admission: Admission,
        events: Events,
    ) -> None:
        self._writer = writer
        self._merging = merging
        self._database = database
        self._borrowing = borrowing
        self._dispatcher = dispatcher
        self._admission = admission
        self._events = events
        # Runs with keys can wait on locks, so they stay out of the others' way.
        self._plain = Coalescer(self._insert, batch_size=5000, capacity=100_000)
        self._keyed = Coalescer(self._insert_keyed, batch_size=5000, capacity=100_000)

    async def commit(self, request: Request, weight: int) -> Receipt:
        if not request.is_keyed:
            return await self._plain.submit(request, weight)
        try:
            return await self._keyed.submit(request, weight)
        except Contended:
            # Someone's open transaction holds a key. Alone, only those who need it wait for it.
            return (await self._insert_keyed([request], patient=True))[0]

    async def commit_with(self, connection: CallersConnection, request: Request) -> Receipt:
        async with self._borrowing.borrow(connection) as is_open:
            if is_open:
                return (await self._insert_keyed([request], patient=True))[0]
        return await self.commit(request, request.size)

    @asynccontextmanager
    async def transaction(self, connection: CallersConnection | None) -> AsyncIterator[None]:
        """The caller's, if one is open on the connection, or else one of our own."""
        if connection:
            async with self._borrowing.borrow(connection) as is_open:
                if is_open:
                    yield
                    return
        async with self._database.transaction(hot=True):
            yield

    async def add(
        self, runs: Sequence[NewRuns], revision: int | None = None, *, held: bool = False
    ) -> Inserted:
        """In the open transaction, if there is one."""
        if any(group.exclusive for group in runs):
            result = await self._merging.insert(runs, revision)
        else:
            made = await self._writer.insert_many(runs, revision, held=held)
            result = made and (list(runs), made, made)
        if result is None:
            raise StalePlan
        fresh, inserted, answer = result
        self._database.after_commit(partial(self._announce, fresh, inserted))
        return answer

    async def _insert(self, requests: list[Request]) -> list[Receipt]:
        revision = min((r.plan.revision for r in requests if r.verify), default=None)
        inserted = await self.add(_joined(requests), revision)
        bounds = pairwise(accumulate((request.size for request in requests), initial=0))
        return [
            Receipt(inserted.ids[start:end], request.runs, request.plan.job.name, inserted)
            for request, (start, end) in zip(requests, bounds, strict=True)
        ]

    async def _insert_keyed(
        self, requests: list[Request], *, patient: bool = False
    ) -> list[Receipt]:
        # A request without an idempotency key repeats none, so its place stands for one.
        names = [request.key or place for place, request in enumerate(requests)]
        first: dict[IdempotencyKey | int, Request] = {}
        for name, request in zip(names, requests, strict=True):
            first.setdefault(name, request)
        fingerprints = {r.key: r.fingerprint for r in first.values() if r.key}
        async with self._database.transaction(hot=True):
            if not patient:
                await self._writer.refuse_to_wait()
            uses = await self._writer.reserve_keys(fingerprints) if fingerprints else {}
            fingerprints |= {key: use.fingerprint for key, use in uses.items()}
            if any(r.key and r.fingerprint != fingerprints[r.key] for r in requests):
                raise InvalidInput("Idempotency-Key", "was already used with a different request")
            fresh = {name: request for name, request in first.items() if request.key not in uses}
            made = dict(zip(fresh, await self._insert(list(fresh.values())), strict=True))
            if bound := {r.key: made[r.key].ids for r in fresh.values() if r.key}:
                await self._writer.bind_keys(bound)

        def receipt_for(name: IdempotencyKey | int, request: Request) -> Receipt:
            if fresh.get(name) is request:
                return made[name]
            ids = uses[request.key].run_ids if request.key in uses else made[name].ids
            return Receipt(ids, request.runs, request.plan.job.name, None)

        return list(map(receipt_for, names, requests))

    def _announce(self, runs: Sequence[NewRuns], inserted: Inserted) -> None:
        self._admission.nudge(inserted.gates)
        end = 0
        for placement, payloads, _, _ in runs:
            start, end = end, end + len(payloads)
            if not (ids := inserted.ids[start:end]):
                continue
            # Runs that share a placement share their first status.
            status = inserted.held_back.get(ids[0], RunStatus.QUEUED)
            self._events.changed([RunChange(placement.job_id, placement.queue, status, 0, ids)])
            if status is RunStatus.QUEUED:
                self._dispatcher.publish(Lane(placement.route, placement.priority), ids)
            elif status is RunStatus.DELAYED:
                self._dispatcher.wake_relay()


def _joined(requests: list[Request]) -> list[NewRuns]:
    """Neighbours that are alike become one group, which is inserted and announced as one."""
    if len(requests) == 1:
        return requests[0].runs
    joined: list[NewRuns] = []
    payloads: list[str] = []
    for request in requests:
        for group in request.runs:
            last = joined[-1] if joined else None
            if last and last.placement is group.placement and not group.exclusive:
                payloads += group.payloads
            else:
                payloads = list(group.payloads)
                joined.append(group._replace(payloads=payloads))
    return joined
