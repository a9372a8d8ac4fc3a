"""Files that hold credentials."""

from pathlib import Path


def write_private(path: Path, content: bytes) -> None:
    """Only its owner can ever read it, and never half of it."""
    draft = path.with_suffix(".new")
    draft.touch(mode=0o600)
    draft.write_bytes(content)
    draft.replace(path)
