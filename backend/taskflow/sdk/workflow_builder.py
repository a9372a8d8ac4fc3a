"""Putting a workflow together."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from taskflow.domain.documents import convert, within
from taskflow.domain.errors import InvalidInput, NotFound
from taskflow.domain.users import LOCAL_ADMIN
from taskflow.domain.workflows import StepOrder, When
from taskflow.sdk.connections import Borrowed
from taskflow.sdk.link import Link
from taskflow.sdk.work import Work
from taskflow.sdk.workflow_handle import WorkflowHandle

if TYPE_CHECKING:
    from taskflow.bootstrap.services import Services

R = TypeVar("R")
S = TypeVar("S")


@dataclass(frozen=True, eq=False)
class Step(Generic[R]):
    """A step that has been added. `R` is its result."""

    name: str
    work: Work[R] = field(repr=False)
    workflow: "WorkflowBuilder" = field(repr=False)

    def then(
        self, work: Work[S], *, name: str | None = None, when: When = "succeeded"
    ) -> "Step[S]":
        """Add a step that waits for this one."""
        return self.workflow.add(work, name=name, after=self, when=when)


class WorkflowBuilder:
    def __init__(self, name: str, link: Link) -> None:
        self._name = name
        self._link = link
        self._orders: dict[str, StepOrder] = {}
        self._steps: list[Step[Any]] = []

    def add(
        self,
        work: Work[R],
        *,
        name: str | None = None,
        after: Step[Any] | Iterable[Step[Any]] = (),
        when: When = "succeeded",
    ) -> Step[R]:
        """It starts once every run of the steps in `after` has succeeded, or has finished.

        Its name is its job's unless given, with `-2`, `-3` and so on for later steps of that job.
        """
        if not isinstance(work, Work):
            raise TypeError("add() takes a job's .step(...) or .batch(...)")
        parents = [after] if isinstance(after, Step) else list(after)
        if not all(isinstance(step, Step) and step.workflow is self for step in parents):
            raise InvalidInput("after", "must be steps that this workflow's add() returned")
        if name in self._orders:
            raise InvalidInput("name", f"two steps are named {name!r}")
        with within("when"):
            convert(when, When)  # type: ignore[arg-type]
        step = Step(name or self._name_for(work.job), work, self)
        names = [parent.name for parent in parents]
        self._orders[step.name] = StepOrder(
            step.name, work.job, work.options, work.payloads, work.is_batch, names, when
        )
        self._steps.append(step)
        return step

    async def submit(
        self, *, idempotency_key: str | None = None, connection: object = None
    ) -> WorkflowHandle:
        """All of it or nothing. With a `connection`, it commits with that one's transaction."""
        borrowed = None if connection is None else Borrowed(connection)
        return await self._send(idempotency_key, borrowed)

    def submit_sync(
        self, *, idempotency_key: str | None = None, connection: object = None
    ) -> WorkflowHandle:
        borrowed = None if connection is None else Borrowed(connection)
        serve = borrowed.lend_this_thread() if borrowed else None
        return self._link.run_sync(self._send(idempotency_key, borrowed), serve)

    async def _send(self, key: str | None, borrowed: Borrowed | None) -> WorkflowHandle:
        services = await self._link.services()
        await self._introduce(services)
        orders = list(self._orders.values())
        made = await services.submitting.submit(LOCAL_ADMIN, self._name, orders, key, borrowed)
        return WorkflowHandle(made, self._link, self._steps[-1])

    async def _introduce(self, services: "Services") -> None:
        """The jobs that no worker has declared yet."""
        declared = {s.work.job: s.work.declaration for s in self._steps if s.work.declaration}
        for job, declaration in declared.items():
            try:
                await services.catalog.checked(job) or await services.catalog.load(job)
            except NotFound:
                await services.declarations.introduce(declaration)

    def _name_for(self, job: str) -> str:
        base = re.sub(r"[^A-Za-z0-9_.:-]", "_", job).lstrip("_.:-")[:90] or "step"
        names = (base if number == 1 else f"{base}-{number}" for number in count(1))
        return next(name for name in names if name not in self._orders)
