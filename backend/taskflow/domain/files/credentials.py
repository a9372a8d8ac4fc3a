"""Finds what looks like a credential among the values that an export writes as they are."""

import re

from taskflow.domain.jobs import JobDefinition
from taskflow.domain.secrets import names_in

_TELLING_NAME = re.compile(r"authorization|cookie|passw|secret|token|[-_]pass$|key$", re.IGNORECASE)


def written_credentials(job: JobDefinition) -> list[str]:
    """The names of such headers and variables."""
    return [
        name
        for part in ("headers", "env")
        for name, value in (job.config.get(part) or {}).items()
        if value and _TELLING_NAME.search(name) and not names_in(value)
    ]
