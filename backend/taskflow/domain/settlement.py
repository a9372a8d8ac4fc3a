"""What becomes of a run when one of its attempts ends."""

import random

import msgspec

from taskflow.domain.attempts import Ending, Outcome
from taskflow.domain.retry import RetryPolicy
from taskflow.domain.runs import RunStatus


class Claim(msgspec.Struct, gc=False):
    """A running run, as its owner sees it."""

    run_id: int
    attempt: int
    """Only ever rises, so it fences off the results of earlier owners."""
    failures: int
    """The part of the retry budget that is spent. A manual retry resets it."""
    isolated: bool
    """It was near a crash, and runs alone in a process from now on."""
    job_id: int
    queue: str
    payload: str
    overrides: str | None
    slot: str | None = None
    """None unless it passed gates. Then its key's gate, or empty."""
    waited: float = 0.0
    """Seconds from falling due to this claim."""


class Settlement(msgspec.Struct, gc=False):
    claim: Claim
    ending: Ending
    status: RunStatus
    duration: float | None
    """In seconds; None when nobody saw the attempt end."""
    delay_ms: int = 0
    spends_attempt: bool = False
    isolate: bool = False


def decide(
    claim: Claim,
    ending: Ending,
    retry: RetryPolicy,
    duration: float | None,
    *,
    excused: bool = False,
) -> Settlement:
    """An excused attempt may have been ended by a neighbour's fault, so it is not counted."""
    outcome = ending.outcome
    if outcome is Outcome.SUCCEEDED:
        return Settlement(claim, ending, RunStatus.SUCCEEDED, duration)
    if outcome is Outcome.CANCELLED:
        return Settlement(claim, ending, RunStatus.CANCELLED, duration)
    if outcome is Outcome.SNOOZED:
        return Settlement(claim, ending, RunStatus.DELAYED, duration, ending.delay_ms or 0)

    spends = not excused and outcome is not Outcome.INTERRUPTED
    failures = claim.failures + spends
    at_most_once = retry.max_attempts == 1
    if at_most_once or ending.permanent or (spends and failures >= retry.max_attempts):
        return Settlement(claim, ending, RunStatus.DEAD_LETTERED, duration)

    # Backoff gives whatever the handler needs time to recover. A lost worker is not that.
    backs_off = spends and outcome is not Outcome.LOST
    delay = retry.delay_after(failures, random.random(), ending.retry_after_ms) if backs_off else 0
    if ending.delay_ms is not None:
        delay = ending.delay_ms
    unobserved = duration is None
    return Settlement(claim, ending, RunStatus.RETRYING, duration, delay, spends, unobserved)
