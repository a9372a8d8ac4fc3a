"""The one table between errors and HTTP status codes, for servers and clients alike."""

from http import HTTPStatus

from taskflow.domain import errors
from taskflow.domain.documents import View
from taskflow.domain.payloads import clean_text

# A subclass comes before its parent.
_STATUSES: dict[type[errors.TaskFlowError], int] = {
    errors.TooLarge: 413,
    errors.InvalidInput: 422,
    errors.Unauthenticated: 401,
    errors.Forbidden: 403,
    errors.NotFound: 404,
    errors.Conflict: 409,
    errors.Throttled: 429,
    errors.Unavailable: 503,
}


class Problem(View, omit_defaults=True):
    type: str
    title: str
    status: int
    detail: str
    field: str | None = None


def status_of(error: errors.TaskFlowError) -> int:
    return next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 500)


def problem_of(error: errors.TaskFlowError) -> Problem:
    status = status_of(error)
    field = clean_text(error.field or "body") if isinstance(error, errors.InvalidInput) else None
    return Problem("about:blank", HTTPStatus(status).phrase, status, clean_text(str(error)), field)


def error_of(problem: Problem) -> errors.TaskFlowError:
    kind = next((k for k, s in _STATUSES.items() if s == problem.status), errors.TaskFlowError)
    if issubclass(kind, errors.InvalidInput):
        field = problem.field or ""
        return kind(field, problem.detail.removeprefix(f"{field}: "))
    return kind(problem.detail)
