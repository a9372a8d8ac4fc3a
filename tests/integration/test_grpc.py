"""What only gRPC has. What it shares with REST is in test_contract.py."""

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection_pb2, reflection_pb2_grpc

from taskflow.api.grpc.v1 import taskflow_pb2 as pb
from taskflow.domain.errors import Unavailable
from tests.support.interfaces import details_of, grpc_beside
from tests.support.waiting import eventually

Code = grpc.StatusCode


@pytest.fixture
async def rpc(api):
    async with grpc_beside(api) as opened:
        yield opened


def batch(job, *payloads, key=None):
    runs = [{"payload": str(payload)} for payload in payloads]
    return pb.EnqueueBatch(job=job, runs=runs, idempotency_key=key)


async def failure(call):
    with pytest.raises(grpc.aio.AioRpcError) as raised:
        await call
    return raised.value


async def read_all(call):
    return [message async for message in call]


async def test_a_stream_is_acknowledged_and_stored_in_the_order_sent(rpc, api, sql):
    jobs = [await api.job(), await api.job()]
    sent = [batch(jobs[n // 100 % 2], n, key=f"k{n}" if n % 70 == 0 else None) for n in range(300)]
    acks = await read_all(rpc.stub.EnqueueStream(iter(sent), **rpc.options))
    assert acks[-1].accepted_batches == 300
    rows = await sql.fetch("SELECT id::text, payload::text FROM taskflow.runs ORDER BY runs.id")
    ids = [run for ack in acks for run in ack.ids]
    assert list(map(tuple, rows)) == [(run, str(n)) for n, run in enumerate(ids)]
    assert len(ids) == 300


async def test_a_stream_ends_at_its_first_refused_batch_and_says_what_was_accepted(rpc, api):
    job = await api.job()
    call = rpc.stub.EnqueueStream(**rpc.options)
    for sent in (batch(job, 1), batch(job, 2, 3), batch(job, 4, "{")):
        await call.write(sent)
    error = await failure(read_all(call))
    details = details_of(error)
    assert error.code() == Code.INVALID_ARGUMENT
    assert details["BadRequest"].field_violations[0].field == "runs[1].payload"
    assert details["ErrorInfo"].metadata["acceptedBatches"] == "2"
    assert len(await api.ids("runs")) == 3


async def test_open_streams_end_when_their_user_is_demoted_or_removed(rpc, api):
    job = await api.job()
    rpc.token = await api.token("operator")
    streams = [rpc.stub.EnqueueStream(**rpc.options) for _ in range(2)]
    for stream in streams:
        await stream.write(batch(job, 1))
        assert (await stream.read()).accepted_batches == 1

    changes = [
        ("PATCH", {"role": "viewer"}, Code.PERMISSION_DENIED),
        ("DELETE", None, Code.UNAUTHENTICATED),
    ]
    for stream, (method, body, code) in zip(streams, changes, strict=True):
        watch = await rpc.watch("queue:quiet")
        await api.ok(method, "users/operator@example.com", body)
        await stream.write(batch(job, 2))
        assert (await failure(stream.read())).code() == code
        assert (await failure(watch.read())).code() == Code.UNAUTHENTICATED
    assert len(await api.ids("runs")) == 2


async def test_an_open_stream_is_held_to_the_rate_limit(rpc, api, monkeypatch):
    job = await api.job()
    monkeypatch.setattr("taskflow.application.rate_limits.time", lambda: 615)
    api._transport.app.state.use_cases.rate_limits._per_credential = 2
    stream = rpc.stub.EnqueueStream(**rpc.options)
    await stream.write(batch(job, 1))
    await stream.read()
    await stream.write(batch(job, 2))
    details = details_of(await failure(stream.read()))
    assert details["ErrorInfo"].metadata["acceptedBatches"] == "1"
    assert details["RetryInfo"].retry_delay.seconds == 45


async def test_a_watch_gets_its_rooms_events_and_frees_its_place(rpc, api):
    job, other = await api.job(queue="mail"), await api.job()
    watch = await rpc.watch("queue:mail")
    await api.enqueue(other)
    run = await api.enqueue(job)
    while not (update := (await watch.read()).run_updated).id:
        pass
    assert (update.id, update.queue, update.status) == (run, "mail", pb.RUN_STATUS_QUEUED)
    watch.cancel()
    await eventually(lambda: not api._transport.app.state.use_cases.feed._guards)


async def test_malformed_and_oversized_messages_get_clear_errors(rpc, api):
    job = await api.job()
    late = pb.EnqueueRequest(job=job, run={"run_at": {"seconds": 2**62}})
    named = pb.EnqueueRequest(job=job, run={"payload": '{"myKey":"\\u0000"}'})
    many_runs = batch(job).SerializeToString() + b"\x12\x00" * 2**21
    for method, request, expected in [
        ("GetRun", b"\xff", "the message is not a valid taskflow.v1.GetRunRequest"),
        ("GetRun", b"", "id: is required"),
        ("GetRun", bytes(2**21 + 1), "the message is larger than this method's limit"),
        ("GetQueue", pb.GetQueueRequest(name="\0").SerializeToString(), "name: contains a NUL"),
        ("ListRuns", pb.ListRunsRequest(status=[99]).SerializeToString(), "status[0]: invalid"),
        ("Enqueue", late.SerializeToString(), "run.run_at: is not a valid timestamp"),
        ("Enqueue", named.SerializeToString(), "run.payload.myKey: contains a NUL"),
        ("EnqueueStream", many_runs, "runs: has more items than the limit"),
    ]:
        call = rpc.channel.unary_unary(f"/taskflow.v1.TaskFlow/{method}")
        error = await failure(call(request, **rpc.options))
        assert (error.code(), error.details()[: len(expected)]) == (Code.INVALID_ARGUMENT, expected)

    large = [{"payload": f'"{"x" * 2**19}"'}] * 10
    assert len(await rpc.enqueue_many(job, large, key="k")) == 10


async def test_health_and_reflection_need_no_credential(rpc, services, monkeypatch):
    check = health_pb2_grpc.HealthStub(rpc.channel).Check
    request = health_pb2.HealthCheckRequest(service="taskflow.v1.TaskFlow")
    assert (await check(request)).status == health_pb2.HealthCheckResponse.SERVING
    unknown = await failure(check(health_pb2.HealthCheckRequest(service="other")))
    assert unknown.code() == Code.NOT_FOUND

    async def away(*_):
        raise Unavailable("Postgres is unavailable")

    monkeypatch.setattr(services.database, "hot", away)
    assert (await check(request)).status == health_pb2.HealthCheckResponse.NOT_SERVING

    question = reflection_pb2.ServerReflectionRequest(file_containing_symbol="taskflow.v1.TaskFlow")
    reflect = reflection_pb2_grpc.ServerReflectionStub(rpc.channel).ServerReflectionInfo
    (answer,) = await read_all(reflect(iter([question])))
    assert pb.DESCRIPTOR.serialized_pb in answer.file_descriptor_response.file_descriptor_proto
