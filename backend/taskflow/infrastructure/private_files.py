"""Files that hold credentials."""

import os
from pathlib import Path


def write_private(path: Path, content: bytes) -> None:
    """Only its owner can ever read it, and never half of it."""
    draft = path.with_suffix(".new")
    draft.touch(mode=0o600)
    with draft.open("wb") as output:
        output.write(content)
        output.flush()
        os.fsync(output.fileno())
    draft.replace(path)
