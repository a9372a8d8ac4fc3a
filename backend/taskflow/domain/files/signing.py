"""Keeps signing secrets that were written out in a definition from reaching a file.

An export puts a reference to a named secret in the place of each. The server that has the value
reads that reference as "unchanged". On any other it is a plain reference, so the job fails, and
says why, until an admin sets that secret: it never sends unsigned.
"""

import hashlib
from collections.abc import Callable
from typing import Any

import msgspec

from taskflow.domain.files.manifest import JobEntry
from taskflow.domain.http_calls import HTTP, Endpoint
from taskflow.domain.secrets import names_in


def concealed(job: JobEntry) -> JobEntry:
    return _swapped(job, lambda place, secret: _stand_in(job, place, secret))


def restored(job: JobEntry, stored: JobEntry) -> JobEntry:
    """`job`, with the values that the export of `stored` left out."""
    values = {}

    def remember(place: str, secret: str) -> str:
        values[_stand_in(stored, place, secret)] = secret
        return secret

    _swapped(stored, remember)
    return _swapped(job, lambda _, secret: values.get(secret, secret))


def _stand_in(job: JobEntry, place: str, secret: str) -> str:
    if names_in(secret):
        return secret
    # Named after where it stands, so that it tells nothing about the value.
    digest = hashlib.sha256(f"{job.name}/{place}".encode()).hexdigest()
    return f"${{secret:signing-{digest[:12]}}}"


def _swapped(job: JobEntry, swap: Callable[[str, str], str]) -> JobEntry:
    def each(place: str, secret: Any) -> Any:
        if isinstance(secret, list):
            return [swap(f"{place}/{index}", one) for index, one in enumerate(secret)]
        return secret and swap(place, secret)

    config, callbacks = job.config, job.callbacks
    if job.handler == HTTP and "signingSecret" in config:
        config = config | {"signingSecret": each("config", config["signingSecret"])}
    if callbacks:
        endpoints = {
            event: msgspec.structs.replace(to, signing_secret=each(event, to.signing_secret))
            for event, to in msgspec.structs.asdict(callbacks).items()
            if isinstance(to, Endpoint)
        }
        callbacks = msgspec.structs.replace(callbacks, **endpoints)
    return msgspec.structs.replace(job, config=config, callbacks=callbacks)
