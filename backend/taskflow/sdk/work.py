"""What a step of a workflow does."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Generic, TypeVar, Unpack

import msgspec

from taskflow.domain.errors import InvalidInput
from taskflow.domain.jobs import Declaration
from taskflow.domain.payloads import encode_payload
from taskflow.domain.runs import RunOptions
from taskflow.domain.workflows import MAX_RUNS, check_size
from taskflow.sdk.options import Options, run_options

R = TypeVar("R")


@dataclass(frozen=True, repr=False)
class Work(Generic[R]):
    """Runs of one job, not yet in a workflow. A job's function has `step` and `batch` too."""

    job: str
    options: RunOptions
    payloads: Sequence[str | None]
    is_batch: bool
    decode: Callable[[Any], Any] = msgspec.json.decode
    declaration: Declaration | None = None

    @staticmethod
    def step(job: str, payload: Any = msgspec.UNSET, **options: Unpack[Options]) -> "Work[Any]":
        """One run of a job that is defined elsewhere, such as an HTTP or a command job."""
        encoded = None if payload is msgspec.UNSET else encode_payload(payload)
        return Work(job, run_options(**options), [encoded], is_batch=False)

    @staticmethod
    def batch(job: str, payloads: Iterable[Any], **options: Unpack[Options]) -> "Work[list[Any]]":
        """A run for each payload."""
        encoded = encoded_batch(payloads, encode_payload)
        return Work(job, run_options(**options), encoded, is_batch=True)


def encoded_batch(payloads: Iterable[Any], encode: Callable[[Any], str]) -> list[str]:
    items = list(islice(payloads, MAX_RUNS + 1))
    check_size(len(items))
    encoded: list[str] = []
    try:
        encoded.extend(map(encode, items))
    except InvalidInput as error:
        raise error.under(f"runs[{len(encoded)}]") from None
    return encoded
