"""A process's own log: readable on a terminal, JSON anywhere else."""

import json
import logging
import logging.handlers
import sys
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from taskflow.domain.errors import StartupError

_STANDARD = {*logging.makeLogRecord({}).__dict__, "message", "asctime", "color_message"}
# arq and httpx would name arguments and URLs, which may hold credentials.
_QUIET = ("arq", "httpx", "uvicorn", "alembic", "watchfiles", "sqlalchemy")


def _fields(record: logging.LogRecord) -> dict[str, Any]:
    return {key: value for key, value in record.__dict__.items() if key not in _STANDARD}


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "at": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "pid": record.process,
            "message": record.getMessage(),
            **_fields(record),
        }
        if record.exc_info:
            entry["traceback"] = self.formatException(record.exc_info)
        return json.dumps(entry, default=str)


class MessageFormatter(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:  # noqa: N802
        fields = "".join(f" {key}={value!r}" for key, value in _fields(record).items())
        return record.message + fields


class TerminalFormatter(MessageFormatter):
    def formatMessage(self, record: logging.LogRecord) -> str:  # noqa: N802
        at = self.formatTime(record, "%H:%M:%S")
        return f"{at} {record.levelname.lower():7} {super().formatMessage(record)}"


def configure_logging(level: str, file: Path | None) -> logging.Handler:
    handler: logging.Handler = logging.StreamHandler(sys.stderr)
    if file:
        try:
            # Several processes append to it, so rotation is left to logrotate.
            handler = logging.handlers.WatchedFileHandler(file, encoding="utf-8")
        except OSError as error:
            raise StartupError(f"cannot write the log file {file}: {error.strerror}") from None
    on_terminal = not file and sys.stderr.isatty()
    handler.setFormatter(TerminalFormatter() if on_terminal else JsonFormatter())
    handler.setLevel(level.upper())
    root = logging.getLogger()
    root.addHandler(handler)
    root.setLevel(min(root.level, handler.level, logging.INFO))
    for name in _QUIET:
        logging.getLogger(name).setLevel(logging.WARNING)
    return handler
