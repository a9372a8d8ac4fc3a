"""How files are written down."""

from typing import Any, Protocol

from taskflow.domain.files.text import Format


class Notation(Protocol):
    def parse(self, text: str) -> Any:
        """JSON or YAML, as data that JSON can hold."""

    def line_of(self, text: str, field: str) -> int | None:
        """Where a field such as `jobs[2].retry` is, or else the nearest that holds it."""

    def write(self, document: Any, form: Format) -> bytes: ...
