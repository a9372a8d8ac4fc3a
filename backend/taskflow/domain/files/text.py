"""Files as people save them."""

import json
import re
from typing import Literal, TypeAlias

from taskflow.domain.errors import InvalidInput, TooLarge

Format: TypeAlias = Literal["json", "yaml"]

MAX_FILE_BYTES = 16 * 1024 * 1024
# The levels of a file above a job's payload, which has the whole of the usual depth to itself.
LEVELS_ABOVE_PAYLOAD = 5


def check_size(content: bytes, limit: int = MAX_FILE_BYTES) -> None:
    if len(content) > limit:
        raise TooLarge("file", f"is larger than {limit // 2**20} MiB")


def text_of(content: bytes, limit: int = MAX_FILE_BYTES) -> str:
    """From UTF-8, or the UTF-16 that PowerShell's `>` writes. Every line ends in a plain LF."""
    check_size(content, limit)
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InvalidInput(f"line {line}", "is not UTF-8: save the file as UTF-8") from None
    return re.sub("\r\n?", "\n", text)


def at_line(line: int | None, error: InvalidInput) -> InvalidInput:
    """The field stays the field, for programs."""
    return type(error)(error.field, f"{error.reason} (line {line})") if line else error
