"""From a parsed file to what it asks for."""

from typing import Any

from taskflow.domain.documents import convert
from taskflow.domain.errors import InvalidInput
from taskflow.domain.files.manifest import Contents, Manifest
from taskflow.domain.files.taskq import is_taskq, read_taskq
from taskflow.domain.files.text import LEVELS_ABOVE_PAYLOAD
from taskflow.domain.payloads import check_value


def contents_of(document: Any) -> Contents:
    """Whatever can be checked without a database is checked here."""
    if not document or not isinstance(document, dict):
        raise InvalidInput("file", "must hold `jobs` or `queues`, or be a TaskQ export")
    check_value(document, "", -LEVELS_ABOVE_PAYLOAD)
    if is_taskq(document):
        return read_taskq(document)
    # In YAML, a heading with nothing under it is null.
    sections = {key: value for key, value in document.items() if value is not None}
    manifest = convert(sections, Manifest)
    manifest.check()
    return Contents(manifest, [], [job.queue for job in manifest.jobs])
