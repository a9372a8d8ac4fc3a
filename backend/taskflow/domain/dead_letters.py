"""Dead letters that failed in the same way share a fingerprint, and so form a group."""

import hashlib
import re
from datetime import datetime
from typing import Annotated, NamedTuple

from msgspec import Meta

from taskflow.domain.attempts import Report
from taskflow.domain.documents import View
from taskflow.domain.errors import NotFound

FINGERPRINT = "[0-9a-f]{12}"
Fingerprint = Annotated[str, Meta(pattern=f"^{FINGERPRINT}$")]

_ANY = "*"
_KEPT = 200
# A quote that follows a letter is an apostrophe, unless the letter is Python's prefix for bytes.
_QUOTED = re.compile(r"""(?<!\w)b?(['"`])(?:\\.|(?!\1)[^\\])*(?:\1|$)|\u201c.*?\u201d""")
_WORD = re.compile(r"\b\w+://\S+|[^\s,;=()\[\]{}<>]+")
# Numbers and most IDs; addresses and paths; host names; IDs that happen to have no digit.
_VARIES = re.compile(r"\d|[@/\\]|\w\.\w|::|[a-f]{8}|[a-z]_\w*[A-Z]")
_SEVERAL = re.compile(r"\*(?:[\s,;:]*\*)+")
_FRAME = re.compile(r'^([ |]*)File "(.*)", line \d+, in (.*)(?:\n\1  (.*))?', re.MULTILINE)


class Signature(NamedTuple):
    """What stays the same each time that a failure repeats."""

    pattern: str
    location: str | None
    source: str
    """The line that raised. Its number would change with every edit above it."""
    code: str | None

    def fingerprint(self, job_id: int) -> str:
        return hashlib.sha256(ascii((job_id, *self)).encode()).hexdigest()[:12]


def signature_of(report: Report) -> Signature:
    kind, message = "", report.error or ""
    if report.traceback:
        kind, _, message = message.partition(":")
    pattern = ": ".join(filter(None, [kind, _pattern(message)]))
    location, source = None, ""
    if frames := _FRAME.findall(report.traceback or ""):
        _, path, function, source = frames[-1]
        # Each release or machine may keep the code in another folder.
        location = f"{function} in {path.rpartition('/')[2]}"
    return Signature(pattern, location, source, _code(report))


def _pattern(message: str) -> str:
    text = _QUOTED.sub(_ANY, message.strip().partition("\n")[0])
    text = _WORD.sub(lambda word: _ANY if _VARIES.search(word[0]) else word[0], text)
    return _SEVERAL.sub(_ANY, text)[:_KEPT]


def _code(report: Report) -> str | None:
    if report.http_status:
        return f"HTTP {report.http_status}"
    return f"exit {report.exit_code}" if report.exit_code else report.signal


class DeadLetterGroup(View, kw_only=True):
    id: str
    """The fingerprint."""
    job_id: str
    job: str
    count: int
    first_seen_at: datetime
    last_seen_at: datetime
    pattern: str
    """The error, with a `*` for each part that may vary."""
    location: str | None
    """The function and the file that raised it."""
    code: str | None
    """The HTTP status, the exit code or the signal."""
    example_run_id: str
    example_error: str | None


def no_group(group: str) -> NotFound:
    return NotFound(f"there is no group {group[:40]!r} in the DLQ")
