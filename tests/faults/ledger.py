"""What handlers really did, kept outside the product, and the gates that they wait at."""

import contextlib
import os
from typing import NamedTuple


class Entry(NamedTuple):
    run_id: int
    attempt: int
    pid: int


class Ledger:
    def __init__(self, folder):
        self._folder = folder

    @contextlib.contextmanager
    def entry(self, ctx):
        self._append("starts", ctx)
        try:
            yield
        except BaseException:
            self._append("unwound", ctx)
            raise
        self._append("ends", ctx)

    def starts(self, *run_ids):
        return self._read("starts", run_ids)

    def ends(self, *run_ids):
        return self._read("ends", run_ids)

    def unwound(self, *run_ids):
        """Attempts that were ended by an exception, and so ran their clean-up."""
        return self._read("unwound", run_ids)

    def open(self, gate="go"):
        (self._folder / f"{gate}.gate").touch()

    def is_open(self, gate):
        return (self._folder / f"{gate}.gate").exists()

    def _append(self, name, ctx):
        with (self._folder / f"{name}.ledger").open("ab", buffering=0) as file:
            file.write(f"{ctx.run_id} {ctx.attempt} {os.getpid()}\n".encode())

    def _read(self, name, run_ids):
        path = self._folder / f"{name}.ledger"
        lines = path.read_text().split("\n")[:-1] if path.exists() else []
        wanted = set(run_ids)
        entries = (Entry(*map(int, line.split())) for line in lines)
        return [entry for entry in entries if not wanted or entry.run_id in wanted]
