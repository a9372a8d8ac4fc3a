"""From messages to the documents that REST decodes, so that the same types check both."""

from datetime import UTC
from typing import Annotated, Any, TypeVar

import msgspec
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import DecodeError, Message
from google.protobuf.timestamp_pb2 import Timestamp
from msgspec import Meta, Raw

from taskflow.api.grpc.v1 import taskflow_pb2 as pb
from taskflow.application.enqueuing import MAX_BULK_BYTES
from taskflow.application.orders import check_count
from taskflow.application.streaming import Batch
from taskflow.domain.documents import MAX_PAGE, Document, convert, within
from taskflow.domain.errors import InvalidInput, TooLarge
from taskflow.domain.payloads import MAX_PAYLOAD_BYTES, check_value
from taskflow.domain.runs import MAX_BULK, RunRequest, Selection

M = TypeVar("M", bound=Message)

# Room for the largest payload, so that one a little too large is told so by name.
MAX_MESSAGE = 2 * MAX_PAYLOAD_BYTES
_LENGTH_DELIMITED = 2


class Paging(Document):
    limit: Annotated[int, Meta(ge=1, le=MAX_PAGE)]
    cursor: str | None = None


def parse(data: bytes, into: type[M], limit: int = MAX_MESSAGE) -> M:
    if len(data) > limit:
        raise TooLarge("", f"the message is larger than this method's limit of {limit:,} bytes")
    try:
        return into.FromString(data)
    except DecodeError:
        raise InvalidInput("", f"the message is not a valid {into.DESCRIPTOR.full_name}") from None


def text(value: str, field: str) -> str:
    if not value:
        raise InvalidInput(field, "is required")
    check_value(value, field)
    return value


def run_request(message: pb.RunRequest) -> RunRequest:
    payload = Raw(message.payload.encode())
    message.ClearField("payload")
    if options := _document(message):
        return msgspec.structs.replace(convert(options, RunRequest), payload=payload)
    return RunRequest(payload=payload)


def idempotency_key(message: pb.EnqueueRequest | pb.EnqueueBatch) -> str | None:
    return message.idempotency_key if message.HasField("idempotency_key") else None


def batch(data: bytes) -> Batch:
    if len(data) > MAX_MESSAGE:
        _check_field_count(data)
    message = parse(data, pb.EnqueueBatch, MAX_BULK_BYTES)
    check_count(len(message.runs))
    runs = []
    for index, run in enumerate(message.runs):
        try:
            runs.append(run_request(run))
        except InvalidInput as error:
            raise error.under(f"runs[{index}]") from None
    return Batch(text(message.job, "job"), runs, idempotency_key(message), len(data))


def selection(message: pb.ListRunsRequest) -> Selection:
    filters = {k: v for k, v in _document(message).items() if k not in Paging.__struct_fields__}
    return convert(filters | {"all": True}, Selection)


def paging(message: pb.ListRunsRequest | pb.ListQueuesRequest, default_limit: int) -> Paging:
    limit = message.limit if message.HasField("limit") else default_limit
    return convert({"limit": limit, "cursor": message.cursor or None}, Paging)


def _document(message: Message) -> dict[str, Any]:
    """The fields that are set, under their names in JSON."""
    document = {}
    for field, value in message.ListFields():
        with within(field.json_name):
            document[field.json_name] = _plain(field, value)
    return document


def _plain(field: FieldDescriptor, value: Any) -> Any:
    if isinstance(value, Timestamp):
        try:
            return value.ToDatetime(UTC)
        except ValueError:
            raise InvalidInput("", "is not a valid timestamp") from None
    if isinstance(value, Message):
        return _document(value)
    if field.enum_type:
        # The only enum in a request is a list of statuses.
        names = {v.number: v.name for v in field.enum_type.values}
        return [names.get(n, str(n)).removeprefix("RUN_STATUS_").lower() for n in value]
    if field.is_repeated:
        value = dict(value) if field.message_type else list(value)
    check_value(value, "")
    return value


def _check_field_count(data: bytes) -> None:
    """Before it is parsed: an empty run takes two bytes here, and a hundred then."""
    position = 0
    # The runs, the job and the key.
    for _ in range(MAX_BULK + 2):
        tag, position = _varint(data, position)
        length, position = _varint(data, position)
        position += length
        if position >= len(data):
            return
        if tag & 7 != _LENGTH_DELIMITED:
            raise InvalidInput("", "the message is not a valid taskflow.v1.EnqueueBatch")
    raise TooLarge("runs", f"has more items than the limit of {MAX_BULK:,} a call")


def _varint(data: bytes, start: int) -> tuple[int, int]:
    """Its value, and where it ends."""
    value = 0
    for place, byte in enumerate(data[start : start + 10]):
        value |= (byte & 0x7F) << 7 * place
        if byte < 0x80:
            return value, start + place + 1
    return value, start + 10
