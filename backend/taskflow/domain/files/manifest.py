"""The file that `export` writes and `apply` reads."""

from collections.abc import Iterable
from functools import cache
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
from msgspec import Meta

from taskflow.domain.documents import Document, View, narrowed, within
from taskflow.domain.errors import InvalidInput
from taskflow.domain.jobs import JobDefinition, check_definition
from taskflow.domain.queues import QueueDefinition
from taskflow.domain.schedules import ScheduleDefinition

MAX_ENTRIES = 20_000


class QueueEntry(QueueDefinition, kw_only=True):
    paused: bool | None = None
    """Unset leaves it as it is."""

    @property
    def definition(self) -> QueueDefinition:
        return narrowed(self, QueueDefinition)


class ScheduleEntry(ScheduleDefinition, frozen=True, kw_only=True):
    paused: bool | None = None
    """Unset leaves it as it is."""

    @property
    def definition(self) -> ScheduleDefinition:
        return narrowed(self, ScheduleDefinition)


class JobEntry(JobDefinition, kw_only=True):
    paused: bool | None = None
    """Unset leaves it as it is."""
    schedule: ScheduleEntry | None = None

    def check(self) -> None:
        check_definition(self)
        if self.schedule:
            with within("schedule"):
                self.schedule.definition.check()


class Manifest(Document, kw_only=True):
    """Jobs, with their schedules, and queues. Each is known by its name."""

    version: Literal[1] = 1
    queues: Annotated[list[QueueEntry], Meta(max_length=MAX_ENTRIES)] = []
    jobs: Annotated[list[JobEntry], Meta(max_length=MAX_ENTRIES)] = []

    def check(self) -> None:
        _check_entries("queues", self.queues)
        _check_entries("jobs", self.jobs)


class Note(View):
    """Something that did not carry over as it was, or that is left to do."""

    about: str
    message: str


class Contents(NamedTuple):
    """What a file asks for, whatever its format."""

    manifest: Manifest
    notes: list[Note]
    named_queues: list[str]
    """To be created if they are missing, and otherwise left alone."""


def written(document: msgspec.Struct) -> dict[str, Any]:
    """As plain data, less the fields that have their default."""
    return {
        field.encode_name: (
            written(value) if isinstance(value, msgspec.Struct) else msgspec.to_builtins(value)
        )
        for field, default in _defaults(type(document))
        if (value := getattr(document, field.name)) != default
    }


def written_manifest(manifest: Manifest) -> dict[str, Any]:
    return {
        "version": manifest.version,
        "queues": [written(queue) for queue in manifest.queues],
        "jobs": [written(job) for job in manifest.jobs],
    }


@cache
def _defaults(kind: Any) -> list[tuple[msgspec.structs.FieldInfo, Any]]:
    return [
        (field, field.default_factory() if callable(field.default_factory) else field.default)
        for field in msgspec.structs.fields(kind)
    ]


def _check_entries(section: str, entries: Iterable[QueueEntry | JobEntry]) -> None:
    seen = set()
    for index, entry in enumerate(entries):
        with within(f"{section}[{index}]"):
            if entry.name in seen:
                raise InvalidInput("name", f"{entry.name!r} is in the file twice")
            seen.add(entry.name)
            entry.check()
