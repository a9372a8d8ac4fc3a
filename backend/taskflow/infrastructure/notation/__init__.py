"""Definition files as JSON and YAML."""

import contextlib
import json
from collections import Counter
from typing import Any

import msgspec

from taskflow.domain.errors import InvalidInput
from taskflow.domain.files.text import Format
from taskflow.infrastructure.notation.yaml_reader import TOO_DEEP, YamlReader
from taskflow.infrastructure.notation.yaml_writer import write_yaml


class JsonOrYaml:
    def parse(self, text: str) -> Any:
        # YAML's parsers refuse some JSON, such as an emoji that is written as two escapes.
        return _parse_json(text) if text.lstrip().startswith("{") else YamlReader(text).read()

    def line_of(self, text: str, field: str) -> int | None:
        reader = YamlReader(text)
        with contextlib.suppress(InvalidInput):
            reader.read(looking_for=field)
            return reader.found_at
        return None

    def write(self, document: Any, form: Format) -> bytes:
        if form == "yaml":
            return write_yaml(document)
        return msgspec.json.format(msgspec.json.encode(document)) + b"\n"


def _parse_json(text: str) -> Any:
    def object_of(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        members = dict(pairs)
        if len(members) < len(pairs):
            YamlReader(text).read()  # It refuses this too, and knows the line.
            key = Counter(key for key, _ in pairs).most_common(1)[0][0]
            raise InvalidInput("file", f"the key {key[:100]!r} appears twice")
        return members

    try:
        return json.loads(text, object_pairs_hook=object_of)
    except json.JSONDecodeError as error:
        problem = f"is not valid JSON at column {error.colno}: {error.msg.removesuffix(' at')}"
        raise InvalidInput(f"line {error.lineno}", problem) from None
    except RecursionError:
        raise InvalidInput("file", TOO_DEEP) from None
    except InvalidInput:
        raise
    except ValueError:
        raise InvalidInput("file", "holds a number with too many digits") from None
