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
    """Returns None at the end of the stream."""

    def __init__(self, kinds: Any) -> None:
        self._decode = msgspec.msgpack.Decoder(kinds).decode

    def read(self, stream: BinaryIO) -> T | None:
        header = stream.read(_LENGTH.size)
        return self._decode(stream.read(*_LENGTH.unpack(header))) if header else None

    async def receive(self, stream: asyncio.StreamReader) -> T | None:
        try:
            (length,) = _LENGTH.unpack(await stream.readexactly(_LENGTH.size))
            message: T = self._decode(await stream.readexactly(length))
        except (asyncio.IncompleteReadError, ConnectionError):
            return None
        return message
