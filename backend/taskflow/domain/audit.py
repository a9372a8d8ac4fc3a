"""The audit log's entries, and what is kept out of them."""

import re
from datetime import datetime
from typing import Any, NamedTuple

import msgspec
from msgspec import Raw

from taskflow.domain.documents import Value, View
from taskflow.domain.runs import NULL
from taskflow.domain.secrets import HIDDEN, is_reference

# A larger field, such as a job's payload, is recorded by its size.
MAX_FIELD_BYTES = 4000

_CREDENTIAL = re.compile(
    r"authorization|cookie|credential|passw|secret|token|api[-_]?key|^(headers|env|stdin)$", re.I
)
_URL_LOGIN = re.compile(r"(?<=://)[^/?#\s]*@")
# Slack puts the credential of a webhook in the path.
_URL_QUERY = re.compile(r"(://(?:hooks\.slack\.com/|[^?\s]*\?))\S+")

_fields_in = msgspec.json.Decoder(dict[str, Raw]).decode
# Numbers stay as they were written.
_value_in = msgspec.json.Decoder(float_hook=Raw).decode


class AuditEntry(View):
    id: str
    at: datetime
    actor: str
    actor_id: str
    action: str
    """A noun and a verb, such as `job.update`."""
    subject: str
    before: Raw
    """Null for something new. Of an update, only the fields that changed."""
    after: Raw


class AuditFilter(Value, frozen=True):
    q: str | None = None
    actor: str | None = None
    action: str | None = None
    subject: str | None = None
    since: datetime | None = None
    until: datetime | None = None


class Deed(NamedTuple):
    """`before` and `after` are structs or dicts, or None where there was or is nothing."""

    action: str
    subject: str
    before: Any = None
    after: Any = None

    def as_recorded(self) -> "Deed | None":
        """With both sides as JSON that is safe to keep, or None if they are the same."""
        before, after = _fields(self.before), _fields(self.after)
        if before is not None and after is not None:
            changed = [name for name in before | after if before.get(name) != after.get(name)]
            if not changed:
                return None
            before = {name: before.get(name, NULL) for name in changed}
            after = {name: after.get(name, NULL) for name in changed}
        return self._replace(before=_written(before), after=_written(after))


def pausing(noun: str, subject: str, was_paused: bool, paused: bool) -> Deed:
    action = f"{noun}.pause" if paused else f"{noun}.resume"
    return Deed(action, subject, {"paused": was_paused}, {"paused": paused})


def _fields(document: Any) -> dict[str, Raw] | None:
    return None if document is None else _fields_in(msgspec.json.encode(document, order="sorted"))


def _written(fields: dict[str, Raw] | None) -> str:
    if fields is None:
        return "null"
    kept = {
        name: f"({len(value):,} bytes)" if len(value) > MAX_FIELD_BYTES else _value_in(value)
        for name, value in fields.items()
    }
    return msgspec.json.encode(_masked(kept)).decode()


def _masked(value: Any, is_credential: bool = False) -> Any:
    if isinstance(value, dict):
        return {
            name: _masked(item, is_credential or bool(_CREDENTIAL.search(name)))
            for name, item in value.items()
        }
    if isinstance(value, list):
        return [_masked(item, is_credential) for item in value]
    if value is None or isinstance(value, bool):
        return value
    if not isinstance(value, str):
        return HIDDEN if is_credential else value
    if is_credential and not is_reference(value):
        return HIDDEN
    return _URL_QUERY.sub(rf"\1{HIDDEN}", _URL_LOGIN.sub(f"{HIDDEN}@", value))
