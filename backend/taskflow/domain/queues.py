"""A queue groups runs."""

from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta

from taskflow.domain.commands import FilePath
from taskflow.domain.documents import Document, Slug, TimeoutMs, narrowed
from taskflow.domain.errors import InvalidInput
from taskflow.domain.limits import Gate, Rate, Slots, Stage
from taskflow.domain.runs import RunStatus
from taskflow.domain.secrets import names_in
from taskflow.domain.templates import Template


class QueueDefinition(Document, kw_only=True):
    name: Slug
    max_parallel: Slots | None = None
    """Across the whole fleet. With 1, runs go strictly in order within a priority."""
    rate: Rate | None = None
    timeout_ms: TimeoutMs | None = None
    template: Annotated[str, Meta(max_length=8192)] | None = None
    dir: FilePath | None = None
    output: FilePath | None = None
    """A file that commands' output is appended to, or `-` for the worker's own output."""

    def check(self) -> None:
        if self.template is not None:
            Template(self.template)
            if names_in(self.template):
                raise InvalidInput("template", "cannot hold a secret: use a command job's env")
        for field, path in (("dir", self.dir), ("output", self.output)):
            if path and not path.startswith(("/", "~")) and (field, path) != ("output", "-"):
                raise InvalidInput(field, "must be an absolute path on the worker's machine")


class Queue(QueueDefinition, kw_only=True, forbid_unknown_fields=False):
    status: Literal["active", "paused"]
    paused_by: str | None = None
    paused_at: datetime | None = None
    created_at: datetime

    @property
    def definition(self) -> QueueDefinition:
        return narrowed(self, QueueDefinition)

    @property
    def gates(self) -> list[Gate]:
        gate = Gate(Stage.QUEUE, self.name, self.status == "paused", self.max_parallel, self.rate)
        return [gate] if gate.holds_back else []


class QueueStats(Queue, kw_only=True):
    counts: dict[RunStatus, int]
    oldest_wait_ms: float | None
    """Of the runs that are due and have not started."""
