"""Reads YAML as the JSON that it looks like.

A bare word is text unless JSON would read it as something else, so `no`, `0755`, `12:30` and
`2030-01-31` stay as they were typed. It works on the parser's events: PyYAML's own loaders follow
YAML 1.1, put no bound on aliases, and in C overflow the stack on deep nesting.
"""

import re
from typing import Any

import yaml

from taskflow.domain.errors import InvalidInput
from taskflow.domain.files.text import LEVELS_ABOVE_PAYLOAD, MAX_FILE_BYTES
from taskflow.domain.payloads import MAX_DEPTH

TOO_DEEP = f"is nested more than {MAX_DEPTH} levels deep"

_WORDS = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)((?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?)")
_TAGS = (None, "!", *(f"tag:yaml.org,2002:{kind}" for kind in ("str", "seq", "map")))
# What aliases repeat may weigh as much as the largest file. A value weighs this, plus its text.
_VALUE_WEIGHT = 16


class YamlReader:
    def __init__(self, text: str) -> None:
        self.found_at: int | None = None
        self._text = text
        self._events = yaml.parse(text, yaml.CSafeLoader)
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._weight = 0
        self._repeated = 0

    def read(self, looking_for: str | None = None) -> Any:
        """Sets `found_at` to the line of the field that is looked for."""
        document, count = None, 0
        try:
            for event in self._events:
                if isinstance(event, yaml.DocumentStartEvent):
                    first = next(self._events)
                    value = self._value(first, 0, looking_for and f".{looking_for}")
                    if value is not None:
                        document, count = value, count + 1
                    if count > 1:
                        raise _refusal(event, "starts a second document; a file holds one")
        except yaml.MarkedYAMLError as error:
            raise _syntax_error(error) from None
        except yaml.reader.ReaderError as error:
            line = self._text.encode().count(b"\n", 0, error.position) + 1
            raise InvalidInput(f"line {line}", str(error.reason)) from None
        return document

    def _value(self, event: Any, depth: int, trail: str | None) -> Any:
        """`trail` is what is left of the field that is looked for, if this value holds it."""
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event)
        if depth > MAX_DEPTH + LEVELS_ABOVE_PAYLOAD:
            raise _refusal(event, TOO_DEEP)
        if event.tag not in _TAGS:
            raise _refusal(event, f"the tag {event.tag[:60]!r} is not supported")
        weight_before = self._weight
        self._weight += _VALUE_WEIGHT
        if isinstance(event, yaml.ScalarEvent):
            self._weight += len(event.value)
            value = _scalar(event)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = self._sequence(depth + 1, trail)
        else:
            value = self._mapping(depth + 1, trail)
        if event.anchor:
            self._anchors[event.anchor] = value, self._weight - weight_before
        return value

    def _alias(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            raise _refusal(event, f"*{event.anchor[:60]} names no anchor above it; quote it")
        value, weight = self._anchors[event.anchor]
        self._weight += weight
        self._repeated += weight
        if self._repeated > MAX_FILE_BYTES:
            raise _refusal(event, f"aliases repeat more than {MAX_FILE_BYTES // 2**20} MiB")
        return value

    def _sequence(self, depth: int, trail: str | None) -> list[Any]:
        items: list[Any] = []
        while not isinstance(event := next(self._events), yaml.SequenceEndEvent):
            items.append(self._value(event, depth, self._follow(trail, f"[{len(items)}]", event)))
        return items

    def _mapping(self, depth: int, trail: str | None) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        while not isinstance(key := next(self._events), yaml.MappingEndEvent):
            if not isinstance(key, yaml.ScalarEvent):
                raise _refusal(key, "a key must be text; put a value that starts with { in quotes")
            if key.value in own:
                raise _refusal(key, f"the key {key.value[:100]!r} appears twice")
            self._weight += len(key.value)
            value = self._value(
                next(self._events), depth, self._follow(trail, f".{key.value}", key)
            )
            if key.value == "<<" and not key.style:
                for source in value if isinstance(value, list) else [value]:
                    if not isinstance(source, dict):
                        raise _refusal(key, "<< takes a mapping, or a list of them")
                    merged.update({name: source[name] for name in source if name not in merged})
            else:
                own[key.value] = value
        return merged | own

    def _follow(self, trail: str | None, step: str, event: Any) -> str | None:
        if not trail or not trail.startswith(step) or trail[len(step) :][:1] not in ("", ".", "["):
            return None
        self.found_at = event.start_mark.line + 1
        return trail.removeprefix(step)


def _scalar(event: Any) -> Any:
    text = event.value
    if event.style or event.tag:
        return text
    if number := _NUMBER.fullmatch(text):
        try:
            return float(text) if number[1] else int(text)
        except ValueError:
            raise _refusal(event, "holds a number with too many digits") from None
    return _WORDS.get(text, text)


def _refusal(event: Any, problem: str) -> InvalidInput:
    return InvalidInput(f"line {event.start_mark.line + 1}", problem)


def _syntax_error(error: yaml.MarkedYAMLError) -> InvalidInput:
    mark, start = error.problem_mark, error.context_mark
    problem = f"is not valid YAML: {error.problem}"
    if error.context and "alias" in error.context:
        problem += "; put a value that starts with * in quotes"
    elif "cannot start any token" in problem:
        problem += "; indent with spaces, not tabs, and put a value such as @daily in quotes"
    elif error.context and start:
        problem += f", {error.context} from line {start.line + 1}"
    return InvalidInput(f"line {mark.line + 1}" if mark else "file", problem)
