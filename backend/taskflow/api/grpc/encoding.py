"""From the domain's structs to messages, whose fields have the same names."""

from datetime import datetime
from typing import Any, TypeVar

import msgspec
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message

from taskflow.api.grpc.v1 import taskflow_pb2 as pb
from taskflow.domain.events import Event, name_of

M = TypeVar("M", bound=Message)


def encode(struct: msgspec.Struct, into: type[M]) -> M:
    return into(**_fields(struct, into.DESCRIPTOR))


def encode_event(event: Event) -> pb.Event:
    field = pb.Event.DESCRIPTOR.fields_by_name[name_of(event).replace(".", "_")]
    return pb.Event(**{field.name: _fields(event, field.message_type)})


def _fields(struct: msgspec.Struct, descriptor: Any) -> dict[str, Any]:
    return {
        field.name: _value(field, value)
        for field in descriptor.fields
        if (value := getattr(struct, field.name, None)) is not None
    }


def _value(field: FieldDescriptor, value: Any) -> Any:
    if isinstance(value, list):
        return [_value(field, item) for item in value]
    if field.enum_type:
        return field.enum_type.values[0].name.removesuffix("UNSPECIFIED") + value.upper()
    if isinstance(value, str | int | float | datetime | dict):
        return value
    if field.message_type:
        return _fields(value, field.message_type)
    # Free-form values go as JSON text: google.protobuf.Value would round numbers to doubles.
    return msgspec.json.encode(value).decode()
