"""What a command job runs."""

from typing import Annotated

from msgspec import Meta

from taskflow.domain.documents import Value
from taskflow.domain.errors import InvalidInput
from taskflow.domain.secrets import check_references, names_in

COMMAND = "command"

FilePath = Annotated[str, Meta(min_length=1, max_length=4096)]


class CommandConfig(Value, frozen=True, omit_defaults=True):
    command: Annotated[str, Meta(min_length=1)]
    """A program or, with `shell`, a script whose `$1`, `$2`... are the arguments."""
    args: list[str] = []
    shell: bool | FilePath = False
    """True for /bin/sh, or the path of another shell."""
    dir: FilePath | None = None
    fallback_dir: FilePath | None = None
    """Where `taskflow run` was called. The queue's directory comes before it."""
    env: dict[str, str] = {}
    stdin: str | None = None

    def check(self) -> None:
        for name, value in self.env.items():
            if not name or "=" in name:
                raise InvalidInput("env", f"{name[:100]!r} is not the name of a variable")
            check_references(value, f"env.{name}")
        for field in ("command", "args", "dir", "stdin"):
            if names_in(getattr(self, field)):
                raise InvalidInput(field, "cannot hold a secret: pass it in a variable of env")
