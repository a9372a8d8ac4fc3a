"""Keeps what an app enqueues in a list. Nothing is stored, and nothing runs."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any, NoReturn, TypeAlias

import msgspec

from taskflow.application.orders import Order, Receipt
from taskflow.domain.errors import Unavailable
from taskflow.domain.runs import RunOptions
from taskflow.domain.users import Actor
from taskflow.domain.workflows import StepOrder, When, in_order
from taskflow.sdk.app import App
from taskflow.sdk.connections import Borrowed
from taskflow.sdk.job_function import JobFunction
from taskflow.sdk.options import run_options

AnyJob: TypeAlias = JobFunction[Any, ..., Any] | str

_BESIDE_OPTIONS = ("idempotency_key", "connection", "workflow", "step", "after", "when")


@dataclass(frozen=True)
class CapturedRun:
    id: str
    job: str
    arguments: dict[str, Any]
    """As the handler would get them: through JSON, and with its defaults."""
    options: RunOptions
    """The queue and the priority are the job's, unless the call chose others."""
    idempotency_key: str | None
    connection: object
    workflow: str | None = None
    """The name of the workflow that it was submitted in."""
    step: str | None = None
    after: list[str] = field(default_factory=list)
    when: When | None = None

    def __str__(self) -> str:
        options = msgspec.to_builtins(self.options)
        if self.idempotency_key:
            options["idempotencyKey"] = self.idempotency_key
        if self.workflow:
            options |= {"workflow": self.workflow, "step": self.step, "after": self.after}
        return f"{self.job} {self.arguments} with {options}"


class Captured(list[CapturedRun]):
    """The runs that were enqueued, in order."""

    def __init__(self, app: App) -> None:
        self._app = app

    def matching(
        self, job: AnyJob, arguments: Mapping[str, Any] | None = None, /, **options: Any
    ) -> list[CapturedRun]:
        """The job's runs that have these arguments and these options of `with_options`."""
        name, arguments = job if isinstance(job, str) else job.name, arguments or {}
        runs = [run for run in self if run.job == name]
        if not runs and name not in self._app.jobs:
            raise LookupError(f"the app has no job named {name!r}")
        own = {key: options.pop(key) for key in _BESIDE_OPTIONS if key in options}
        wanted = msgspec.structs.asdict(run_options(**options))
        # A misspelt name must not make `assert_not_enqueued` pass.
        if runs and (unknown := set(arguments).difference(*(run.arguments for run in runs))):
            raise LookupError(f"no run of {name} has an argument named {unknown.pop()!r}")
        return [
            run
            for run in runs
            if arguments.items() <= run.arguments.items()
            and all(getattr(run, key) == value for key, value in own.items())
            and all(value in (None, getattr(run.options, key)) for key, value in wanted.items())
        ]

    def assert_enqueued(
        self,
        job: AnyJob,
        arguments: Mapping[str, Any] | None = None,
        /,
        *,
        times: int = 1,
        **options: Any,
    ) -> None:
        """Exactly so many runs match."""
        __tracebackhide__ = True
        if (found := len(self.matching(job, arguments, **options))) != times:
            wanted = f"{getattr(job, 'name', job)} {arguments or ''} {options or ''}".strip()
            listed = "".join(f"\n  {run}" for run in self[:20]) or " nothing"
            raise AssertionError(f"expected {times} of {wanted}, found {found}. Enqueued:{listed}")

    def assert_not_enqueued(
        self, job: AnyJob, arguments: Mapping[str, Any] | None = None, /, **options: Any
    ) -> None:
        __tracebackhide__ = True
        self.assert_enqueued(job, arguments, times=0, **options)


def _foreign_arguments(payload: str) -> dict[str, Any]:
    value = msgspec.json.decode(payload)
    return value if isinstance(value, dict) else {"payload": value}


class _Recording:
    """Stands where an app's services do, and can only enqueue and submit."""

    def __init__(self, app: App, captured: Captured) -> None:
        self.enqueuing = self.submitting = self.catalog = self
        self._app = app
        self._captured = captured
        self._ids = count(1)

    async def open(self) -> Any:
        return self

    async def enqueue(
        self, _: Actor, name: str, orders: Sequence[Order], key: str | None, lent: Borrowed | None
    ) -> Receipt:
        runs = [run for order in orders for run in self._runs(name, order, key, lent)]
        self._captured += runs
        return Receipt([int(run.id) for run in runs], [], name, None)

    async def submit(
        self,
        _: Actor,
        name: str,
        steps: Sequence[StepOrder],
        key: str | None,
        lent: Borrowed | None,
    ) -> str:
        self._captured += [
            replace(run, workflow=name, step=step.name, after=list(step.after), when=step.when)
            for step in in_order(name, steps)
            for run in self._runs(step.job, Order(step.options, step.payloads), key, lent)
        ]
        return str(next(self._ids))

    async def checked(self, job: str) -> bool:
        """As the catalog: no job has to be introduced."""
        return True

    def _runs(
        self, name: str, order: Order, key: str | None, lent: Borrowed | None
    ) -> Iterator[CapturedRun]:
        options, decode = order.options, _foreign_arguments
        if job := self._app.jobs.get(name):
            decode = job.signature.decode
            options = msgspec.structs.replace(
                options,
                queue=options.queue or job.definition.queue,
                priority=job.definition.priority if options.priority is None else options.priority,
            )
        connection = lent.connection if lent else None
        for payload in order.payloads:
            arguments = {} if payload is None else decode(payload)
            yield CapturedRun(str(next(self._ids)), name, arguments, options, key, connection)

    def __getattr__(self, name: str) -> NoReturn:
        raise Unavailable(
            "this needs servers, and runs are only being captured: use the taskflow_stack fixture"
        )


@contextlib.contextmanager
def capture(app: App) -> Iterator[Captured]:
    """Meanwhile the app connects to nothing, whichever thread or loop enqueues."""
    captured = Captured(app)
    with app._link.diverted(_Recording(app, captured).open):
        yield captured
