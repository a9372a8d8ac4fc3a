"""What applying a file changes, in a form that is safe to show."""

from collections.abc import Iterator
from typing import Any, Literal, TypeAlias

import msgspec

from taskflow.domain.documents import View
from taskflow.domain.files.manifest import JobEntry, Note, QueueEntry, written
from taskflow.domain.secrets import HIDDEN

Action: TypeAlias = Literal["create", "update", "unchanged"]


class Difference(View):
    """Null stands for a field that is not set."""

    field: str
    before: Any
    after: Any


class Change(View):
    kind: Literal["queue", "job"]
    name: str
    action: Action
    paused: bool
    """Once the file is applied."""
    differences: list[Difference]
    """Of an update. A job's include its schedule's."""


class Applied(View):
    dry_run: bool
    created: int
    updated: int
    unchanged: int
    items: list[Change]
    notes: list[Note]


def change_of(before: QueueEntry | JobEntry | None, after: QueueEntry | JobEntry) -> Change:
    differences = [*_differences("", written(before), written(after))] if before else []
    action: Action = "update" if differences else "unchanged" if before else "create"
    kind: Literal["queue", "job"] = "job" if isinstance(after, JobEntry) else "queue"
    return Change(kind, after.name, action, bool(after.paused), differences)


def are_same(one: Any, other: Any) -> bool:
    """As JSON, since Python takes 1, 1.0 and true for equal."""
    return msgspec.json.encode(one, order="sorted") == msgspec.json.encode(other, order="sorted")


def _differences(path: str, before: Any, after: Any) -> Iterator[Difference]:
    if are_same(before, after):
        return
    if isinstance(before, dict) and isinstance(after, dict):
        for key in before | after:
            field = f"{path}.{key}" if path else key
            if key in before and key in after:
                yield from _differences(field, before[key], after[key])
            else:
                yield _difference(field, before.get(key), after.get(key))
    else:
        yield _difference(path, before, after)


def _difference(field: str, before: Any, after: Any) -> Difference:
    key = field.rpartition(".")[2]
    return Difference(field, _shown(key, before), _shown(key, after))


def _shown(key: str, value: Any) -> Any:
    if key == "signingSecret" and value:
        return HIDDEN
    if isinstance(value, dict):
        return {name: _shown(name, item) for name, item in value.items()}
    return value
