"""The log of a run, and the bound on its size."""

import time
from collections import deque
from collections.abc import Callable
from datetime import datetime
from typing import Literal, NamedTuple, TypeAlias

from taskflow.domain.documents import View
from taskflow.domain.payloads import clean_text

Stream: TypeAlias = Literal["stdout", "stderr", "log", "system"]

MAX_LINE = 8_192
HEAD_SIZE = 8 * 1024 * 1024
TAIL_SIZE = 256 * 1024
# Charged for every line, so that a flood of empty ones is bounded too.
LINE_OVERHEAD = 24


class LogLine(View):
    attempt: int
    line: int
    at: datetime
    stream: Stream
    level: str | None
    message: str


class NewLine(NamedTuple):
    run_id: int
    attempt: int
    line: int
    at: float
    stream: Stream
    level: str | None
    message: str


class _Write(NamedTuple):
    at: float
    stream: Stream
    level: str | None
    text: str


class AttemptLog:
    """Cuts output into lines. The head is passed on at once, the tail when the attempt ends."""

    def __init__(self, run_id: int, attempt: int, emit: Callable[[NewLine], None]) -> None:
        self._run_id = run_id
        self._attempt = attempt
        self._emit = emit
        self._lines = 0
        self._room = HEAD_SIZE
        self._unfinished: dict[Stream, str] = {}
        self._tail: deque[_Write] = deque()
        self._tail_size = 0
        self._dropped = 0

    def write(self, stream: Stream, text: str, level: str | None = None) -> None:
        # `print` writes each of its arguments and separators by itself.
        if "\n" not in text and self._room > 0:
            begun = self._unfinished.get(stream, "") + text
            if len(begun) < MAX_LINE:
                self._unfinished[stream] = begun
                return
        write = _Write(time.time(), stream, level, text)
        if rest := self._emit_lines(write) if self._room > 0 else text:
            self._keep_in_tail(write._replace(text=rest))

    def close(self) -> None:
        if self._dropped:
            self._emit_unfinished()
            notice = f"[{self._dropped:,} characters cut: the log is past its size limit]"
            self._emit_line(_Write(self._tail[0].at, "system", "warning", ""), notice)
        self._room = HEAD_SIZE
        while self._tail:
            self._emit_lines(self._tail.popleft())
        self._emit_unfinished()

    def _emit_lines(self, write: _Write) -> str:
        """Returns the part for which there was no room."""
        text = self._unfinished.pop(write.stream, "") + write.text
        start = 0
        while self._room > 0:
            end = text.find("\n", start, start + MAX_LINE)
            if end >= 0:
                self._emit_line(write, text[start:end].removesuffix("\r"))
                start = end + 1
            elif len(text) - start >= MAX_LINE:
                # Only a piece is ever this long, so a reader can put the line together again.
                self._emit_line(write, text[start : start + MAX_LINE])
                start += MAX_LINE
            else:
                self._unfinished[write.stream] = text[start:]
                start = len(text)
                break
        return text[start:]

    def _emit_unfinished(self) -> None:
        for stream, text in self._unfinished.items():
            if text:
                self._emit_line(_Write(time.time(), stream, None, ""), text)
        self._unfinished.clear()

    def _emit_line(self, write: _Write, text: str) -> None:
        self._lines += 1
        self._room -= len(text) + LINE_OVERHEAD
        at, stream, level, _ = write
        message = clean_text(text)
        self._emit(NewLine(self._run_id, self._attempt, self._lines, at, stream, level, message))

    def _keep_in_tail(self, write: _Write) -> None:
        self._tail.append(write)
        self._tail_size += len(write.text)
        while (excess := self._tail_size - TAIL_SIZE) > 0:
            oldest = self._tail.popleft()
            cut = min(excess, len(oldest.text))
            if cut < len(oldest.text):
                self._tail.appendleft(oldest._replace(text=oldest.text[cut:]))
            self._tail_size -= cut
            self._dropped += cut
