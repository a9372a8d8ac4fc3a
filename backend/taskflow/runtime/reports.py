"""What an executor tells its supervisor."""

from typing import TypeAlias

import msgspec

PULSE_INTERVAL = 0.5


class Ready(msgspec.Struct, tag=True):
    handlers: list[str]
    example: list[str]
    """Arguments for `taskflow enqueue` that would run one of the app's jobs."""


class Pulse(msgspec.Struct, tag=True):
    """The event loop turns."""

    running: int
    is_stuck: bool
    """Some code goes on although it was stopped, and only a kill will end it."""
    stalled: list[str]
    """Its loops that make no progress."""


class Refused(msgspec.Struct, tag=True):
    """The executor cannot start."""

    reason: str


class Logged(msgspec.Struct, tag=True):
    """A line for the worker's own log."""

    at: float
    level: str
    message: str


Message: TypeAlias = Ready | Pulse | Refused | Logged
