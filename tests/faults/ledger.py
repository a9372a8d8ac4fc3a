"""What handlers really did, kept outside the product, and the gates that they wait at."""

import contextlib
import os
import time
from typing import NamedTuple


class Entry(NamedTuple):
    run_id: int
    attempt: int
    pid: int


class Span(NamedTuple):
    """From the first sign of an attempt's life to the last, by the machine's monotonic clock."""

    run_id: int
    attempt: int
    pid: int
    start: float
    end: float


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

    def beat(self, ctx):
        self._append("beats", ctx, time.monotonic())

    def spans(self):
        """In the order of their starts."""
        times = {}
        for *entry, at in map(str.split, self._lines("beats")):
            times.setdefault(tuple(map(int, entry)), []).append(float(at))
        spans = (Span(*entry, beats[0], beats[-1]) for entry, beats in times.items())
        return sorted(spans, key=lambda span: span.start)

    def open(self, gate="go"):
        (self._folder / f"{gate}.gate").touch()

    def is_open(self, gate):
        return (self._folder / f"{gate}.gate").exists()

    def _append(self, name, ctx, detail=""):
        with (self._folder / f"{name}.ledger").open("ab", buffering=0) as file:
            file.write(f"{ctx.run_id} {ctx.attempt} {os.getpid()} {detail}\n".encode())

    def _lines(self, name):
        path = self._folder / f"{name}.ledger"
        return path.read_text().split("\n")[:-1] if path.exists() else []

    def _read(self, name, run_ids):
        wanted = set(run_ids)
        entries = (Entry(*map(int, line.split())) for line in self._lines(name))
        return [entry for entry in entries if not wanted or entry.run_id in wanted]
