"""Handlers for trying TaskFlow out and for testing what surrounds it."""

import asyncio
from typing import Annotated

import msgspec

from taskflow.application.ports.handlers import ActiveAttempt, Handler
from taskflow.domain.attempts import Ending, Outcome, ended


class _Slow(msgspec.Struct):
    ms: Annotated[float, msgspec.Meta(ge=0, le=1e12)] = 1000


async def noop(attempt: ActiveAttempt) -> None:
    pass


async def log(attempt: ActiveAttempt) -> None:
    attempt.write("log", f"{_message(attempt) or attempt.claim.payload}\n", "info")


async def echo(attempt: ActiveAttempt) -> Ending:
    return Ending(Outcome.SUCCEEDED, attempt.claim.payload)


async def slow(attempt: ActiveAttempt) -> Ending | None:
    try:
        wanted = msgspec.json.decode(attempt.claim.payload, type=_Slow | None) or _Slow()
    except msgspec.ValidationError as error:
        return ended(Outcome.FAILED, f"payload: {error}", permanent=True)
    await asyncio.sleep(wanted.ms / 1000)
    return None


async def fail(attempt: ActiveAttempt) -> Ending:
    return ended(Outcome.FAILED, _message(attempt) or "the fail handler always fails")


def _message(attempt: ActiveAttempt) -> str | None:
    payload = msgspec.json.decode(attempt.claim.payload)
    message = payload.get("message") if isinstance(payload, dict) else None
    return message if isinstance(message, str) else None


BASIC_HANDLERS = {
    call.__name__: Handler(call, trusted=True) for call in (noop, log, echo, slow, fail)
}
