"""Live events."""

from collections.abc import Iterator
from typing import Self

import httpx
import msgspec

from taskflow.domain.errors import Unavailable
from taskflow.domain.events import Event
from taskflow.domain.problems import Problem, error_of

_decode: msgspec.json.Decoder[Event] = msgspec.json.Decoder(Event)


class EventStream:
    """Already subscribed. It never just ends: iterating raises the reason, such as a stop."""

    def __init__(self, response: httpx.Response) -> None:
        self._response = response
        self._events = self._read()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Event:
        return next(self._events)

    def close(self) -> None:
        self._response.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _read(self) -> Iterator[Event]:
        rest = b""
        try:
            # Not by lines: httpx also ends one at U+2028, which a job's name may hold.
            for chunk in self._response.iter_bytes():
                *frames, rest = (rest + chunk).split(b"\n\n")
                for frame in frames:
                    head, _, data = frame.partition(b"\ndata: ")
                    if head == b"event: closed":
                        raise error_of(msgspec.json.decode(data, type=Problem))
                    if data:
                        yield _decode.decode(data)
        except httpx.TransportError as error:
            raise Unavailable(f"the stream of events broke: {error}") from None
        finally:
            self.close()
        raise Unavailable("the stream of events ended")
