"""Whom to tell when a run has finished."""

import msgspec

from taskflow.domain.documents import Value, within
from taskflow.domain.http_calls import Endpoint

_EVENTS = {"succeeded": "on_success", "dead_lettered": "on_dead_letter", "cancelled": "on_cancel"}


class Callbacks(Value, frozen=True, omit_defaults=True):
    """Each is a URL, or an endpoint with headers and a signing secret of its own."""

    on_success: str | Endpoint | None = None
    on_dead_letter: str | Endpoint | None = None
    on_cancel: str | Endpoint | None = None

    def endpoint_for(self, status: str) -> Endpoint | None:
        target: str | Endpoint | None = getattr(self, _EVENTS[status])
        return Endpoint(target) if isinstance(target, str) else target

    def check(self) -> None:
        for status, field in zip(_EVENTS, self.__struct_encode_fields__, strict=True):
            if endpoint := self.endpoint_for(status):
                with within(f"callbacks.{field}"):
                    endpoint.check()

    def over(self, inherited: "Callbacks | None") -> "Callbacks":
        theirs = msgspec.structs.astuple(inherited or self)
        pairs = zip(msgspec.structs.astuple(self), theirs, strict=True)
        return Callbacks(*(own or other for own, other in pairs))
