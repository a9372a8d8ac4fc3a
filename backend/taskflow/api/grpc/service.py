"""The methods of taskflow.v1.TaskFlow."""

import contextlib

from taskflow.api.grpc import decoding
from taskflow.api.grpc.calls import Call
from taskflow.api.grpc.encoding import encode, encode_event
from taskflow.api.grpc.v1 import taskflow_pb2 as pb
from taskflow.application.orders import Order
from taskflow.application.streaming import Batch, enqueue_in_order
from taskflow.application.use_cases import UseCases
from taskflow.domain.documents import within
from taskflow.domain.errors import Unavailable
from taskflow.domain.events import EVERYTHING
from taskflow.domain.payloads import check_payload
from taskflow.domain.users import Actor

# Only how long one wait for events lasts: HTTP/2's pings keep a quiet stream alive.
_EVENT_WAIT = 60.0


class Service:
    def __init__(self, use_cases: UseCases) -> None:
        self._use = use_cases

    async def enqueue(self, call: Call) -> pb.Run:
        actor = await self._actor(call)
        request = await call.receive(pb.EnqueueRequest)
        job, key = decoding.text(request.job, "job"), decoding.idempotency_key(request)
        with within("run"):
            options, payload = decoding.run_request(request.run).checked()
        receipt = await self._use.enqueuing.enqueue(
            actor, job, [Order(options, [payload], call.trace)], key
        )
        return encode(await self._use.runs.of_receipt(receipt), pb.Run)

    async def enqueue_stream(self, call: Call) -> None:
        async def commit(batch: Batch) -> list[int]:
            # Each time, since a stream may outlast its user's role, or pass the rate limit.
            actor = await self._actor(call)
            receipt = await self._use.enqueuing.enqueue_requests(
                actor, batch.job, batch.runs, batch.key, call.trace
            )
            return receipt.ids

        accepted = 0
        call.error_metadata["acceptedBatches"] = "0"
        await self._actor(call)
        batches = (decoding.batch(data) async for data in call.messages())
        async with contextlib.aclosing(enqueue_in_order(batches, commit)) as commits:
            async for count, ids in commits:
                accepted += count
                call.error_metadata["acceptedBatches"] = str(accepted)
                await call.send(pb.EnqueueAck(accepted_batches=accepted, ids=map(str, ids)))

    async def get_run(self, call: Call) -> pb.Run:
        actor = await self._actor(call)
        request = await call.receive(pb.GetRunRequest)
        return encode(await self._use.runs.show(actor, decoding.text(request.id, "id")), pb.Run)

    async def list_runs(self, call: Call) -> pb.ListRunsResponse:
        actor = await self._actor(call)
        request = await call.receive(pb.ListRunsRequest)
        paging = decoding.paging(request, default_limit=50)
        where = await self._use.jobs.run_filter(decoding.selection(request))
        page = await self._use.runs.page(actor, where, paging.cursor, paging.limit)
        return encode(page, pb.ListRunsResponse)

    async def cancel_run(self, call: Call) -> pb.Run:
        actor = await self._actor(call)
        request = await call.receive(pb.CancelRunRequest)
        return encode(await self._use.runs.cancel(actor, decoding.text(request.id, "id")), pb.Run)

    async def retry_run(self, call: Call) -> pb.Run:
        actor = await self._actor(call)
        request = await call.receive(pb.RetryRunRequest)
        payload = check_payload(request.payload.encode()) if request.payload else None
        run = await self._use.runs.retry(actor, decoding.text(request.id, "id"), payload)
        return encode(run, pb.Run)

    async def get_queue(self, call: Call) -> pb.Queue:
        actor = await self._actor(call)
        request = await call.receive(pb.GetQueueRequest)
        return encode(
            await self._use.queues.show(actor, decoding.text(request.name, "name")), pb.Queue
        )

    async def list_queues(self, call: Call) -> pb.ListQueuesResponse:
        actor = await self._actor(call)
        paging = decoding.paging(await call.receive(pb.ListQueuesRequest), default_limit=100)
        page = await self._use.queues.page(actor, paging.cursor, paging.limit)
        return encode(page, pb.ListQueuesResponse)

    async def watch(self, call: Call) -> None:
        await self._actor(call)
        request = await call.receive(pb.WatchRequest)
        subscription = await self._use.feed.subscribe(
            call.token or "", request.rooms or [EVERYTHING]
        )
        try:
            await call.send(pb.Event(subscribed=pb.Event.Subscribed()))
            while True:
                for event in await subscription.take(_EVENT_WAIT):
                    await call.send(encode_event(event))
        finally:
            self._use.feed.unsubscribe(subscription)

    async def is_ready(self) -> bool:
        try:
            await self._use.readiness()
        except Unavailable:
            return False
        return True

    async def _actor(self, call: Call) -> Actor:
        return await self._use.auth.admit(call.token, call.address)
