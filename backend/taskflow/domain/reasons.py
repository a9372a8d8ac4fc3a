"""Why a run is not running: each thing that holds it, and what would free it."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Literal, NamedTuple, TypeAlias

from taskflow.domain.documents import View
from taskflow.domain.durations import format_elapsed, format_ms
from taskflow.domain.jobs import Job
from taskflow.domain.limits import Gate, Stage, format_rate
from taskflow.domain.queues import Queue
from taskflow.domain.runs import MOST_AHEAD, RunResult, RunStatus, RunSummary

# How many runs a reason names.
MOST_NAMED = 5

ReasonKind: TypeAlias = Literal[
    "finished",
    "running",
    "cancelling",
    "worker_silent",
    "not_due",
    "retry_delay",
    "snoozed",
    "waiting_for_steps",
    "job_paused",
    "queue_paused",
    "concurrency_limit",
    "one_at_a_time",
    "rate_limit",
    "no_worker",
    "no_host",
    "no_queue",
    "no_handler",
    "commands_not_allowed",
    "workers_draining",
    "workers_busy",
    "runs_ahead",
    "ready",
    "expires",
    "expired",
]


class Reason(View):
    kind: ReasonKind
    message: str
    remedy: str | None = None
    """What would free the run."""
    until: datetime | None = None
    """When this changes by itself, if that is known."""
    runs: list[str] = []
    """The first few of the runs that it waits for."""
    count: int | None = None
    """How many runs it waits for."""


class Why(View):
    run_id: str
    status: RunStatus
    reasons: list[Reason]


class Standing(NamedTuple):
    """Where an unfinished run is."""

    now: datetime
    status: RunStatus
    job_id: int
    queue: str
    route: str
    priority: int
    turn: int
    """Its place among the runs of its priority."""
    gate: str | None
    first_gate: str | None
    passed: int
    awaits_steps: bool
    attempt: int
    last_outcome: str | None
    cancel_requested: bool
    worker_id: int | None
    due_at: datetime | None
    expires_at: datetime | None


class Occupancy(NamedTuple):
    """What has got through a gate."""

    holders: int
    first_holders: list[int]
    tokens: int
    token_frees_at: datetime | None


def of_finished(run: RunResult) -> Reason:
    if run.status is RunStatus.SUCCEEDED:
        return Reason("finished", "It has succeeded.")
    cause = f": {run.error}" if run.error else "."
    message = f"It was {run.status.replace('_', '-')}{cause}"
    return Reason("finished", message, "Retry it to run it again.")


def of_delay(run: Standing) -> Iterator[Reason]:
    if run.due_at is None or run.due_at <= run.now:
        return
    when = _moment(run.due_at, run.now)
    remedy = "Wait, or cancel it and enqueue another."
    if run.last_outcome == "snoozed":
        yield Reason("snoozed", f"Its handler snoozed it until {when}.", remedy, run.due_at)
    elif run.status is RunStatus.RETRYING:
        message = f"Attempt {run.attempt} did not succeed. The next is due at {when}."
        yield Reason("retry_delay", message, "Wait, or cancel it and retry it.", run.due_at)
    else:
        yield Reason("not_due", f"It is not due until {when}.", remedy, run.due_at)


def of_expiry(run: Standing) -> Iterator[Reason]:
    if run.expires_at is None:
        return
    when = _moment(run.expires_at, run.now)
    if run.expires_at <= run.now:
        yield Reason("expired", f"It expired at {when}, and is about to be cancelled.")
    elif run.due_at and run.due_at >= run.expires_at:
        message = f"It expires at {when}, before it is due, so it will be cancelled."
        yield Reason("expires", message, None, run.expires_at)
    else:
        message = f"It will be cancelled unless it starts by {when}."
        yield Reason("expires", message, None, run.expires_at)


def of_steps(count: int, first: Sequence[RunSummary]) -> Reason:
    named = [f"{run.title or run.job} (run {run.id}, {run.status})" for run in first]
    return Reason(
        "waiting_for_steps",
        f"It waits for {_counted(count, 'run')} of earlier steps: {_listed(named, count)}.",
        "It is let go or skipped once those steps have finished.",
        runs=[run.id for run in first],
        count=count,
    )


def of_pause(owner: Job | Queue, now: datetime) -> Iterator[Reason]:
    if owner.status != "paused":
        return
    noun = "job" if isinstance(owner, Job) else "queue"
    by = f" by {owner.paused_by}" if owner.paused_by else ""
    at = f" at {_moment(owner.paused_at, now)}" if owner.paused_at else ""
    yield Reason(
        "job_paused" if isinstance(owner, Job) else "queue_paused",
        f"The {noun} {owner.name!r} was paused{by}{at}.",
        f"Resume the {noun}.",
    )


def of_limits(
    gate: Gate, key_value: str, seen: Occupancy, job: Job, now: datetime
) -> Iterator[Reason]:
    subject = {
        Stage.KEY: f"The key {gate.key} = {key_value!r}",
        Stage.JOB: f"The job {job.name!r}",
        Stage.QUEUE: f"The queue {gate.subject!r}",
    }[gate.stage]
    if gate.most and seen.holders >= gate.most:
        ids = [str(run_id) for run_id in seen.first_holders]
        held = f"{'run' if seen.holders == 1 else 'runs'} {_listed(ids, seen.holders)}"
        remedy = f"Wait for {'that run' if seen.holders == 1 else 'one of those'} or cancel it"
        if gate.stage is Stage.JOB and job.one_at_a_time:
            message = f"The schedule of {job.name!r} allows one run at a time, now {held}."
            remedy += ", or let the schedule's runs overlap."
            yield Reason("one_at_a_time", message, remedy, runs=ids, count=seen.holders)
        else:
            message = f"{subject} has {_counted(gate.most, 'slot')}, held by {held}."
            remedy += ", or raise the limit."
            yield Reason("concurrency_limit", message, remedy, runs=ids, count=seen.holders)
    if gate.rate and seen.tokens >= gate.rate.count:
        reopens = f"{format_ms(gate.rate.per_ms)} after a run that it let through has started"
        if seen.token_frees_at:
            reopens = f"at {_moment(seen.token_frees_at, now)}"
        message = f"{subject} has used its rate of {format_rate(gate.rate)}. It reopens {reopens}."
        yield Reason("rate_limit", message, "Wait, or raise the rate.", seen.token_frees_at)


def of_line(ahead: int) -> Iterator[Reason]:
    if ahead:
        runs = f"At least {ahead:,} runs" if ahead >= MOST_AHEAD else _counted(ahead, "run")
        message = f"{runs} {'is' if ahead == 1 else 'are'} ahead of it."
        remedy = "Wait for its turn. A run with a higher priority goes first."
        yield Reason("runs_ahead", message, remedy, count=ahead)


READY = Reason("ready", "Nothing holds it: it is about to start.")


def _moment(at: datetime, now: datetime) -> str:
    seconds = (at - now).total_seconds()
    span = format_elapsed(abs(seconds))
    relative = f"in {span}" if seconds > 0 else f"{span} ago"
    return f"{at.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC ({relative})"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _listed(first: Sequence[str], count: int) -> str:
    return ", ".join(first) + (f" and {count - len(first):,} more" if count > len(first) else "")
