"""What an executor tells its supervisor."""

from typing import TypeAlias

import msgspec

PULSE_INTERVAL = 0.5


class Ready(msgspec.Struct, tag=True):
    handlers: list[str]
    example: list[str]
    """Arguments for `taskflow enqueue` that would run one of the app's jobs."""


class Pulse(msgspec.Struct, tag=True):
    """The event loop turns, and all stopped code has stopped."""

    running: int


class Refused(msgspec.Struct, tag=True):
    """The executor cannot start."""

    reason: str


Message: TypeAlias = Ready | Pulse | Refused
