"""What an arq job holds here: the IDs of up to a few hundred runs of one lane.

The IDs are packed end to end, so that a publisher can add to a message that is still waiting.
A backlog that was enqueued one run at a time then drains as fast as one enqueued in bulk.
"""

import struct
from collections.abc import Sequence
from typing import Any

from taskflow.application.ports.transport import DEAD_LETTERS
from taskflow.domain.routes import Position

MAX_IDS = 1000
MAX_HINTED = 16
ID_SIZE = 8
FUNCTION = "claim"
WAKE_TOPIC = "wake"
# Every server and supervisor listens for dead letters, and must not be woken for each run.
DEAD_LETTERS_TOPIC = "wake-dlq"
# Only so that an orphan does not stay for ever. The relay replaces a message that expires.
LIFETIME_MS = 7 * 24 * 3600 * 1000

# Scores are doubles: 201 priorities of this many IDs each still fit in their 53 bits.
BAND = 2**45


def topic_of(route: str) -> str:
    return DEAD_LETTERS_TOPIC if route == DEAD_LETTERS.route else WAKE_TOPIC


def pack(ids: Sequence[int]) -> bytes:
    return struct.pack(f"!{len(ids)}q", *ids)


def unpack(body: bytes) -> list[int]:
    return sorted(struct.unpack(f"!{len(body) // ID_SIZE}q", body))


def as_arq_job(body: bytes) -> dict[str, Any]:
    """arq's deserializer. Nothing that comes from Redis is ever unpickled."""
    return {"f": FUNCTION, "a": (body,), "k": {}, "t": None, "et": 0}


def score_of(position: Position) -> int:
    """Always negative: arq reads a score as a time, and skips zero and the future."""
    return -(position.priority + 101) * BAND + position.run_id % BAND


def position_of(score: float) -> Position:
    band, run_id = divmod(int(score), BAND)
    return Position(-band - 101, run_id)
