"""Messages between a worker's processes."""

import asyncio
import struct
from typing import Any, BinaryIO, Generic, TypeVar

import msgspec

T = TypeVar("T")

_LENGTH = struct.Struct("!I")
_encode = msgspec.msgpack.Encoder().encode


def frame(message: object) -> bytes:
    body = _encode(message)
    return _LENGTH.pack(len(body)) + body


class FrameReader(Generic[T]):
    """Of one stream. Returns None at its end. A `receive` that is cancelled loses nothing."""

    def __init__(self, kinds: Any) -> None:
        self._decode = msgspec.msgpack.Decoder(kinds).decode
        self._length: int | None = None

    def read(self, stream: BinaryIO) -> T | None:
        header = stream.read(_LENGTH.size)
        return self._decode(stream.read(*_LENGTH.unpack(header))) if header else None

    async def receive(self, stream: asyncio.StreamReader) -> T | None:
        try:
            if self._length is None:
                self._length = int.from_bytes(await stream.readexactly(_LENGTH.size))
            message: T = self._decode(await stream.readexactly(self._length))
        except (asyncio.IncompleteReadError, ConnectionError):
            return None
        self._length = None
        return message
