"""A workflow is a graph of steps. A step is one run, or a batch of runs, of one job."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from enum import Enum, StrEnum, auto
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Literal, NamedTuple, TypeAlias

import msgspec
from msgspec import Meta, Raw

from taskflow.domain.documents import Document, Slug, View, convert, within
from taskflow.domain.errors import InvalidInput, TooLarge
from taskflow.domain.payloads import check_payload, check_value
from taskflow.domain.runs import Overrides, RunOptions, RunResult, parse_overrides

MAX_STEPS = 1000
MAX_EDGES = 10_000
MAX_RUNS = 200_000

SKIPPED = "skipped: "
"""Starts the reason of a run that was cancelled for want of a parent's success."""
STEP_MARK = '"workflow":'
"""Stored overrides without it belong to no step, which saves parsing them."""

When: TypeAlias = Literal["succeeded", "finished"]
Fate: TypeAlias = Literal["succeeded", "failed", "cancelled", "skipped"]
StepStatus: TypeAlias = Literal["waiting", "delayed", "queued", "running", "retrying", Fate]
WorkflowName = Annotated[str, Meta(min_length=1, max_length=200)]


class WorkflowStatus(StrEnum):
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"


class Counts(View):
    """Of runs. Those that are under none of the four fates are unfinished."""

    total: int
    succeeded: int = 0
    failed: int = 0
    cancelled: int = 0
    skipped: int = 0

    @property
    def unfinished(self) -> int:
        return self.total - self.succeeded - self.failed - self.cancelled - self.skipped

    @property
    def fate(self) -> Fate | None:
        if self.unfinished:
            return None
        if self.succeeded == self.total:
            return "succeeded"
        return "failed" if self.failed else "skipped" if self.skipped else "cancelled"


class Step(View, kw_only=True):
    name: str
    job: str
    job_id: str
    after: list[str]
    when: When
    status: StepStatus
    counts: Counts
    run_id: str | None
    """None for a batch."""


class WorkflowSummary(View, kw_only=True):
    id: str
    name: str
    status: WorkflowStatus
    counts: Counts
    created_at: datetime
    finished_at: datetime | None


class Workflow(WorkflowSummary, kw_only=True):
    steps: list[Step]
    """Each comes after its parents."""


class StepResult(RunResult, kw_only=True):
    step: str
    index: int
    """The run's place in its batch."""


class StepOrder(NamedTuple):
    """A step as it is asked for. A payload is checked JSON, or None for the job's own."""

    name: str
    job: str
    options: RunOptions
    payloads: Sequence[str | None]
    is_batch: bool
    after: Sequence[str]
    when: When


class StepRequest(RunOptions, frozen=True, kw_only=True):
    job: str
    name: Slug | None = None
    """The job's, unless given."""
    after: list[str] = []
    when: When = "succeeded"
    """What every run of the steps in `after` must have done."""
    payload: Raw = msgspec.field(default_factory=Raw)
    payloads: list[Raw] | None = None
    """Makes it a batch, with a run for each."""

    def checked(self) -> StepOrder:
        self.check()
        if self.payloads is None:
            payloads = [check_payload(bytes(self.payload)) if self.payload else None]
        elif self.payload:
            raise InvalidInput("payloads", "cannot be combined with payload")
        else:
            check_size(len(self.payloads))
            payloads = []
            try:
                payloads.extend(check_payload(bytes(raw)) for raw in self.payloads)
            except InvalidInput as error:
                field = f"payloads[{len(payloads)}]{error.field.removeprefix('payload')}"
                raise type(error)(field, error.reason) from None
        name, is_batch = self.name or self.job, self.payloads is not None
        return StepOrder(name, self.job, self.options, payloads, is_batch, self.after, self.when)


class WorkflowRequest(Document):
    name: WorkflowName
    steps: Annotated[list[StepRequest], Meta(max_length=MAX_STEPS)]

    def checked(self) -> list[StepOrder]:
        orders = []
        for index, step in enumerate(self.steps):
            with within(f"steps[{index}]"):
                orders.append(step.checked())
        return orders


def check_size(runs: int) -> None:
    if runs > MAX_RUNS:
        raise TooLarge("", f"a workflow may have {MAX_RUNS:,} runs")


def in_order(name: str, steps: Sequence[StepOrder]) -> list[StepOrder]:
    """Check a workflow, and put each step after its parents."""
    with within("name"):
        check_value(convert(name, WorkflowName), "")
    if not 0 < len(steps) <= MAX_STEPS:
        raise InvalidInput("steps", f"must be 1 to {MAX_STEPS:,}; a batch counts as one")
    if sum(len(step.after) for step in steps) > MAX_EDGES:
        raise TooLarge("steps", f"may name {MAX_EDGES:,} parents between them")
    with within("steps"):
        check_size(sum(len(step.payloads) for step in steps))
    named: dict[str, StepOrder] = {}
    names = {step.name for step in steps}
    for index, step in enumerate(steps):
        with within(f"steps[{index}]"):
            _check_step(step, names)
            if step.name in named:
                raise InvalidInput("name", f"two steps are named {step.name!r}")
        named[step.name] = step._replace(after=list(dict.fromkeys(step.after)))
    depths: dict[str, int] = {}
    try:
        for each in TopologicalSorter({s.name: s.after for s in steps}).static_order():
            depths[each] = max((depths[parent] + 1 for parent in named[each].after), default=0)
    except CycleError as error:
        raise InvalidInput("steps", f"form a cycle: {' -> '.join(error.args[1])[:500]}") from None
    return sorted(named.values(), key=lambda step: depths[step.name])


def _check_step(step: StepOrder, names: set[str]) -> None:
    with within("name"):
        convert(step.name, Slug)
    if unknown := [parent for parent in step.after if parent not in names]:
        raise InvalidInput("after", f"there is no step {unknown[0][:100]!r}")
    if step.options.unique_key or step.options.debounce_ms:
        field = "uniqueKey" if step.options.unique_key else "debounceMs"
        raise InvalidInput(field, "does not apply to a step, whose runs are its own")
    if step.after and step.options.run_at:
        raise InvalidInput("runAt", "does not apply to a step with parents: use a delay")
    if step.after and not step.payloads:
        raise InvalidInput("payloads", "may be empty only in a step with no parents")


class StepKey(NamedTuple):
    workflow_id: int
    name: str


def step_of(overrides: str | None) -> StepKey | None:
    if not overrides or STEP_MARK not in overrides:
        return None
    return step_in(parse_overrides(overrides))


def step_in(own: Overrides) -> StepKey | None:
    return StepKey(int(own.workflow), own.step) if own.workflow and own.step else None


class StepState(NamedTuple):
    key: StepKey
    parents: list[StepKey]
    children: list[StepKey]
    when: When
    is_held: bool
    """Some of its runs wait for its parents."""
    counts: Counts


class Verdict(Enum):
    WAIT = auto()
    GO = auto()
    SKIP = auto()


def verdict_on(step: StepState, steps: Mapping[StepKey, StepState]) -> Verdict:
    """A skip also waits for every parent, so that clean-up further down never overtakes them."""
    if any(steps[parent].counts.unfinished for parent in step.parents):
        return Verdict.WAIT
    return Verdict.SKIP if step.when == "succeeded" and let_down_by(step, steps) else Verdict.GO


def let_down_by(step: StepState, steps: Mapping[StepKey, StepState]) -> str | None:
    return next((key.name for key in step.parents if steps[key].counts.fate != "succeeded"), None)
