"""Sends what a handler prints or logs to the log of its run."""

import logging
import sys
from contextvars import ContextVar
from typing import Any

from taskflow.application.ports.handlers import ActiveAttempt
from taskflow.domain.logs import Stream

current_attempt: ContextVar[ActiveAttempt | None] = ContextVar("attempt", default=None)


def capture_output(process_log: logging.Handler) -> None:
    """Call it after importing the app, whose own logging set-up then stays as it is."""
    sys.stdout = _TextCapture("stdout", sys.stdout)
    sys.stderr = _TextCapture("stderr", sys.stderr)
    logging.getLogger().addHandler(_LogCapture())
    # Handlers log what they like, payloads included, and the process's log must hold none.
    process_log.addFilter(lambda _: current_attempt.get() is None)


class _LogCapture(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if attempt := current_attempt.get():
            try:
                attempt.write("log", self.format(record) + "\n", record.levelname.lower())
            except Exception:
                self.handleError(record)


class _Capture:
    def __init__(self, stream: Stream, original: Any) -> None:
        self._stream = stream
        self._original = original

    def isatty(self) -> bool:
        return current_attempt.get() is None and bool(self._original.isatty())

    def writelines(self, lines: Any) -> None:
        for line in lines:
            self.write(line)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._original, name)


class _TextCapture(_Capture):
    def __init__(self, stream: Stream, original: Any) -> None:
        super().__init__(stream, original)
        self.buffer = _ByteCapture(stream, original.buffer)

    def write(self, text: str) -> int:
        attempt = current_attempt.get()
        if attempt is None or not isinstance(text, str):
            return int(self._original.write(text))
        attempt.write(self._stream, text)
        return len(text)


class _ByteCapture(_Capture):
    def write(self, data: bytes) -> int:
        attempt = current_attempt.get()
        if attempt is None:
            return int(self._original.write(data))
        attempt.write(self._stream, str(data, errors="replace"))
        return len(data)
