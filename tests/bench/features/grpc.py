"""Enqueue rates over gRPC, from one Python client."""

import asyncio
import socket
import time

import grpc

from taskflow.api.grpc.v1.taskflow_pb2 import EnqueueBatch, EnqueueRequest, RunRequest
from taskflow.api.grpc.v1.taskflow_pb2_grpc import TaskFlowStub
from tests.bench.processes import BenchError
from tests.bench.stack import stack
from tests.bench.targets import Row

CALLERS = 64
BATCH = 500
RUN = RunRequest(payload='{"n":0}')

ROWS = [
    Row("gRPC `Enqueue`, one caller", "one", "/s"),
    Row(f"gRPC `Enqueue`, {CALLERS} callers", "many", "/s"),
    Row("gRPC `EnqueueStream`, one run a batch", "singles", "/s"),
    Row(f"gRPC `EnqueueStream`, {BATCH} runs a batch", "batches", "/s"),
]


def measure(trials):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with stack(trials, "--grpc-port", str(port)) as ours:
        ours.client.jobs.create({"name": "t", "handler": "noop"})
        return asyncio.run(_rates(f"127.0.0.1:{port}", ours.token))


async def _rates(target, token):
    metadata = [("authorization", f"Bearer {token}")]
    async with grpc.aio.insecure_channel(target, [("grpc.enable_http_proxy", 0)]) as channel:
        stub = TaskFlowStub(channel)

        async def call(times):
            for _ in range(times):
                await stub.Enqueue(EnqueueRequest(job="t", run=RUN), metadata=metadata)

        async def unary(callers, each):
            started = time.perf_counter()
            await asyncio.gather(*(call(each) for _ in range(callers)))
            return callers * each / (time.perf_counter() - started)

        async def streamed(batches, size):
            started = time.perf_counter()
            sent = (EnqueueBatch(job="t", runs=[RUN] * size) for _ in range(batches))
            acks = stub.EnqueueStream(sent, metadata=metadata)
            accepted = sum([len(ack.ids) async for ack in acks])
            if accepted != batches * size:
                raise BenchError(f"only {accepted} runs were acknowledged")
            return accepted / (time.perf_counter() - started)

        await call(50)
        return {
            "one": await unary(1, 1000),
            "many": await unary(CALLERS, 80),
            "singles": await streamed(10_000, 1),
            "batches": await streamed(200, BATCH),
        }
