"""A server's output, kept in the home at a bounded size."""

import os
import re
from pathlib import Path
from typing import BinaryIO

MAX_BYTES = 5_000_000
# Enough to hold the end of a failed start.
TAIL_BYTES = 16_000


class ServerLog:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._launch_offset = 0

    def open_for_launch(self) -> BinaryIO:
        self.path.parent.mkdir(mode=0o700, exist_ok=True)
        self.trim()
        output = self.path.open("ab")
        self._launch_offset = output.tell()
        return output

    def trim(self) -> None:
        """Copy and truncate, because the server keeps its descriptor and cannot reopen it."""
        try:
            size = self.path.stat().st_size
        except FileNotFoundError:
            return
        if size > MAX_BYTES:
            newest = self._read_from(size - MAX_BYTES)
            # Truncate first: on a full disk that makes the room for the copy.
            os.truncate(self.path, 0)
            self.path.with_suffix(".log.1").write_bytes(newest)

    def launch_failure(self) -> str:
        start = max(self._launch_offset, self.path.stat().st_size - TAIL_BYTES)
        return cause_in(self._read_from(start))

    def _read_from(self, offset: int) -> bytes:
        with self.path.open("rb") as log:
            log.seek(offset)
            return log.read(MAX_BYTES)


def cause_in(output: bytes) -> str:
    """The line of a failed program's output that best says why it failed."""
    text = output.decode(errors="replace").strip()
    if fatal := re.search(r"(?:FATAL|PANIC|error): +(.+)", text):
        return fatal[1]
    return text.splitlines()[-1] if text else "no output"
