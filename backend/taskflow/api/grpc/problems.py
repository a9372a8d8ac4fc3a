"""Errors as gRPC statuses, with the standard details."""

import logging
import re
from datetime import timedelta

import grpc
from google.protobuf.message import Message
from google.rpc.error_details_pb2 import BadRequest, ErrorInfo, RetryInfo
from google.rpc.status_pb2 import Status
from grpc_status import rpc_status

from taskflow.domain.errors import InvalidInput, TaskFlowError, Throttled, Unavailable
from taskflow.domain.payloads import clean_text
from taskflow.domain.problems import codes_of

log = logging.getLogger(__name__)

DOMAIN = "taskflow"
_RENAMED = {"Idempotency-Key": "idempotency_key", "room": "rooms"}
# A status travels in trailers, of which clients take 8 KiB, and a message is there twice.
_MAX_MESSAGE_BYTES = 1000
_MAX_FIELD_BYTES = 300


def status_for(error: Exception, method: str, metadata: dict[str, str]) -> grpc.Status:
    if not isinstance(error, TaskFlowError):
        log.error("a call failed", extra={"method": method}, exc_info=error)
        error = TaskFlowError("the server failed; its log has the cause")
    codes = codes_of(error)
    parts: list[Message] = [ErrorInfo(reason=codes.reason, domain=DOMAIN, metadata=metadata)]
    if isinstance(error, InvalidInput) and error.field:
        error = InvalidInput(_clipped(_proto_path(error.field), _MAX_FIELD_BYTES), error.reason)
        violation = {"field": error.field, "description": _clipped(error.reason, _MAX_FIELD_BYTES)}
        parts.append(BadRequest(field_violations=[violation]))
    if isinstance(error, Throttled | Unavailable):
        seconds = error.retry_after if isinstance(error, Throttled) else 1
        parts.append(RetryInfo(retry_delay=timedelta(seconds=seconds)))
    message = _clipped(str(error), _MAX_MESSAGE_BYTES)
    status = Status(code=grpc.StatusCode[codes.grpc].value[0], message=message)
    for part in parts:
        status.details.add().Pack(part)
    return rpc_status.to_status(status)


def _proto_path(field: str) -> str:
    """As the .proto spells it. The keys inside a payload or headers are the user's own."""
    ours, *theirs = re.split(r"\b(payload|headers)\b", _RENAMED.get(field, field), maxsplit=1)
    return re.sub("[A-Z]", lambda match: f"_{match[0].lower()}", ours) + "".join(theirs)


def _clipped(text: str, size: int) -> str:
    return clean_text(text).encode()[:size].decode(errors="ignore")
