"""The one table between errors and status codes, for servers and clients alike."""

from http import HTTPStatus
from typing import NamedTuple

from taskflow.domain import errors
from taskflow.domain.documents import View
from taskflow.domain.payloads import clean_text


class Codes(NamedTuple):
    http: int
    grpc: str
    reason: str
    """Tells apart the errors that share a gRPC code."""


# A subclass comes before its parent.
_CODES: dict[type[errors.TaskFlowError], Codes] = {
    # Not RESOURCE_EXHAUSTED, which clients take to mean that a later try may work.
    errors.TooLarge: Codes(413, "INVALID_ARGUMENT", "TOO_LARGE"),
    errors.InvalidInput: Codes(422, "INVALID_ARGUMENT", "INVALID_INPUT"),
    errors.Unauthenticated: Codes(401, "UNAUTHENTICATED", "UNAUTHENTICATED"),
    errors.Forbidden: Codes(403, "PERMISSION_DENIED", "FORBIDDEN"),
    errors.NotFound: Codes(404, "NOT_FOUND", "NOT_FOUND"),
    errors.Conflict: Codes(409, "FAILED_PRECONDITION", "CONFLICT"),
    errors.Throttled: Codes(429, "RESOURCE_EXHAUSTED", "THROTTLED"),
    errors.Unavailable: Codes(503, "UNAVAILABLE", "UNAVAILABLE"),
    errors.TaskFlowError: Codes(500, "INTERNAL", "INTERNAL"),
}


class Problem(View, omit_defaults=True):
    type: str
    title: str
    status: int
    detail: str
    field: str | None = None


def codes_of(error: errors.TaskFlowError) -> Codes:
    return next(codes for kind, codes in _CODES.items() if isinstance(error, kind))


def problem_with(status: int, detail: str, field: str | None = None) -> Problem:
    return Problem("about:blank", HTTPStatus(status).phrase, status, clean_text(detail), field)


def problem_of(error: errors.TaskFlowError) -> Problem:
    field = clean_text(error.field or "body") if isinstance(error, errors.InvalidInput) else None
    return problem_with(codes_of(error).http, str(error), field)


def error_of(problem: Problem) -> errors.TaskFlowError:
    kind = next((k for k, c in _CODES.items() if c.http == problem.status), errors.TaskFlowError)
    if issubclass(kind, errors.InvalidInput):
        field = problem.field or ""
        return kind(field, problem.detail.removeprefix(f"{field}: "))
    return kind(problem.detail)
