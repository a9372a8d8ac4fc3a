"""Named secrets, and the references to them in definitions."""

import re
from collections.abc import Mapping
from datetime import datetime
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from taskflow.domain.documents import Document, View
from taskflow.domain.errors import InvalidInput

HIDDEN = "********"
# Each installation has this one from the start.
CALLBACK_SECRET = "taskflow.callbacks"

_REFERENCE = re.compile(r"\$\{secret:([^}]*)\}")


class Secret(View):
    """Its value can be set, and never read back."""

    name: str
    updated_at: datetime


class SecretValue(Document):
    value: Annotated[str, Meta(min_length=1, max_length=65_536)]


def check_secret_name(name: str, field: str) -> None:
    if not re.fullmatch(r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,99}", name):
        raise InvalidInput(
            field, f"{name[:100]!r} is not a secret's name: use up to 100 letters, digits and _ . -"
        )


def is_reference(text: str) -> bool:
    return bool(_REFERENCE.fullmatch(text))


def names_in(value: Any) -> set[str]:
    """The secrets that any string in a document refers to."""
    if isinstance(value, str):
        return set(_REFERENCE.findall(value))
    if isinstance(value, msgspec.Struct):
        value = msgspec.structs.astuple(value)
    elif isinstance(value, dict):
        value = [*value, *value.values()]
    return set().union(*map(names_in, value)) if isinstance(value, list | tuple) else set()


def check_references(text: str, field: str) -> None:
    for name in names_in(text):
        check_secret_name(name, field)


def expand(text: str, values: Mapping[str, str]) -> str:
    """In one pass, so that a value which looks like a reference stays as it is."""
    return _REFERENCE.sub(lambda match: values[match[1]], text)
