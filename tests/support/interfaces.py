"""REST and gRPC behind one face, so that a contract is written once.

Both take and give REST's documents, except that a payload or a result is JSON text.
"""

import contextlib
import json
import re
from datetime import datetime

import grpc
import msgspec
from google.protobuf import json_format
from google.rpc import error_details_pb2
from grpc_status import rpc_status

from taskflow.api.grpc.server import serving
from taskflow.api.grpc.v1 import taskflow_pb2 as pb
from taskflow.api.grpc.v1.taskflow_pb2_grpc import TaskFlowStub
from taskflow.api.server import listen
from tests.support.rest import bearer
from tests.support.waiting import PATIENCE

STATUSES = {
    ("INVALID_ARGUMENT", "TOO_LARGE"): 413,
    ("INVALID_ARGUMENT", "INVALID_INPUT"): 422,
    ("UNAUTHENTICATED", "UNAUTHENTICATED"): 401,
    ("PERMISSION_DENIED", "FORBIDDEN"): 403,
    ("NOT_FOUND", "NOT_FOUND"): 404,
    ("FAILED_PRECONDITION", "CONFLICT"): 409,
    ("RESOURCE_EXHAUSTED", "THROTTLED"): 429,
    ("UNAVAILABLE", "UNAVAILABLE"): 503,
    ("INTERNAL", "INTERNAL"): 500,
}


class Refused(Exception):
    """Its arguments are the HTTP status and the field, as REST spells it."""


async def refusal(call):
    try:
        answer = await call
    except Refused as refused:
        return refused.args
    raise AssertionError(f"it was accepted: {answer}")


def token_of(api):
    return api.headers["authorization"].removeprefix("Bearer ")


class Rest:
    def __init__(self, api):
        self.token = token_of(api)
        self.headers = {}
        self._api = api

    async def enqueue(self, job, key=None, **run):
        return await self._call("POST", f"jobs/{job}/runs", _raw(run), key)

    async def enqueue_many(self, job, runs, key=None):
        body = {"runs": list(map(_raw, runs))}
        return (await self._call("POST", f"jobs/{job}/runs/bulk", body, key))["ids"]

    async def get_run(self, run):
        return await self._call("GET", f"runs/{run}")

    async def list_runs(self, **query):
        return await self._call("GET", "runs", params=query)

    async def cancel_run(self, run):
        return await self._call("POST", f"runs/{run}/cancel")

    async def retry_run(self, run, **changes):
        return await self._call("POST", f"runs/{run}/retry", _raw(changes))

    async def get_queue(self, name):
        return await self._call("GET", f"queues/{name}")

    async def list_queues(self, **query):
        return await self._call("GET", "queues", params=query)

    async def watch(self, *rooms):
        """Only for a watch that is refused: the in-process transport cannot stream."""
        await self._call("GET", "events", params={"room": rooms})

    async def _call(self, method, path, body=None, key=None, params=None):
        headers = self.headers | (bearer(self.token) if self.token else {"Authorization": ""})
        headers |= {"Content-Type": "application/json"} | ({"Idempotency-Key": key} if key else {})
        content = msgspec.json.encode(body) if body else None
        answer = await self._api.request(
            method, path, content=content, headers=headers, params=params
        )
        if not answer.is_success:
            raise Refused(answer.status_code, answer.json().get("field"))
        return {
            name: bytes(raw).decode() if name in ("payload", "result") else json.loads(bytes(raw))
            for name, raw in msgspec.json.decode(
                answer.content, type=dict[str, msgspec.Raw]
            ).items()
        }


def _raw(run):
    return run | {"payload": msgspec.Raw(run["payload"])} if "payload" in run else run


class Grpc:
    def __init__(self, channel, token):
        self.token = token
        self.headers = {}
        self.channel = channel
        self.stub = TaskFlowStub(channel)

    @property
    def options(self):
        metadata = [("authorization", f"Bearer {self.token}")] if self.token else []
        return {"metadata": [*metadata, *self.headers.items()], "timeout": PATIENCE}

    async def enqueue(self, job, key=None, **run):
        return await self._call("Enqueue", job=job, run=run, idempotencyKey=key)

    async def enqueue_many(self, job, runs, key=None):
        fields = {"job": job, "runs": runs, "idempotencyKey": key}
        batch = json_format.ParseDict(fields, pb.EnqueueBatch()).SerializeToString()
        # Not as a stream, since grpc.aio loses the status of a call that ends during a write.
        call = self.channel.unary_unary("/taskflow.v1.TaskFlow/EnqueueStream")
        with _as_refusals():
            return list(pb.EnqueueAck.FromString(await call(batch, **self.options)).ids)

    async def get_run(self, run):
        return await self._call("GetRun", id=run)

    async def list_runs(self, status=(), **query):
        names = [f"RUN_STATUS_{name.upper()}" for name in status]
        return await self._call("ListRuns", status=names, **query)

    async def cancel_run(self, run):
        return await self._call("CancelRun", id=run)

    async def retry_run(self, run, **changes):
        return await self._call("RetryRun", id=run, **changes)

    async def get_queue(self, name):
        return await self._call("GetQueue", name=name)

    async def list_queues(self, **query):
        return await self._call("ListQueues", **query)

    async def watch(self, *rooms):
        call = self.stub.Watch(pb.WatchRequest(rooms=rooms), **self.options)
        with _as_refusals():
            assert (await call.read()).HasField("subscribed")
        return call

    async def _call(self, method, **fields):
        request = json_format.ParseDict(fields, getattr(pb, f"{method}Request")())
        with _as_refusals():
            return document_of(await getattr(self.stub, method)(request, **self.options))


def document_of(message):
    document = {}
    for field in message.DESCRIPTOR.fields:
        value = getattr(message, field.name)
        if field.has_presence and not message.HasField(field.name):
            value = None
        elif field.enum_type:
            name = field.enum_type.values_by_number[value].name
            value = re.sub("^(RUN_STATUS|OUTCOME)_", "", name).lower() if value else None
        elif field.name == "counts":
            value = dict(value)
        elif field.name == "overrides":
            value = json.loads(value or "{}")
        elif field.is_repeated:
            value = [document_of(item) if field.message_type else item for item in value]
        elif field.message_type:
            is_time = field.message_type.name == "Timestamp"
            value = _time(value) if is_time else document_of(value)
        document[field.json_name] = value
    return document


def _time(timestamp):
    return msgspec.to_builtins(datetime.fromisoformat(timestamp.ToJsonString()))


def details_of(error):
    """A failed call's details, by the name of their type."""
    status = rpc_status.status_pb2.Status.FromString(
        error.trailing_metadata()["grpc-status-details-bin"]
    )
    names = [part.TypeName().rpartition(".")[2] for part in status.details]
    return {
        name: getattr(error_details_pb2, name).FromString(part.value)
        for name, part in zip(names, status.details, strict=True)
    }


@contextlib.contextmanager
def _as_refusals():
    try:
        yield
    except grpc.aio.AioRpcError as error:
        details, field = details_of(error), None
        if "BadRequest" in details:
            field = details["BadRequest"].field_violations[0].field.removeprefix("run.")
            field = {"idempotency_key": "Idempotency-Key", "rooms": "room"}.get(field, field)
            field = re.sub("_([a-z])", lambda match: match[1].upper(), field)
        raise Refused(STATUSES[error.code().name, details["ErrorInfo"].reason], field) from None


def channel_to(target):
    return grpc.aio.insecure_channel(target, [("grpc.enable_http_proxy", 0)])


@contextlib.asynccontextmanager
async def grpc_beside(api):
    """A gRPC server on the use cases of an in-process REST API."""
    use_cases = api._transport.app.state.use_cases
    placeholder = listen("127.0.0.1", 0)
    target = f"127.0.0.1:{placeholder.getsockname()[1]}"
    async with serving(use_cases, placeholder), channel_to(target) as channel:
        yield Grpc(channel, token_of(api))
        await use_cases.feed.close()
