"""Errors as RFC 9457 problem documents."""

import logging
import re
from http import HTTPStatus
from typing import Any

from litestar import Request, Response
from litestar.exceptions import HTTPException, ValidationException

from taskflow.domain.errors import InvalidInput, TaskFlowError, Throttled, TooLarge
from taskflow.domain.problems import Problem, problem_of, problem_with

log = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"


def problem_response(request: Request[Any, Any, Any], error: Exception) -> Response[Problem]:
    error = _from_framework(request, error)
    if isinstance(error, TaskFlowError):
        problem = problem_of(error)
    elif isinstance(error, HTTPException) and error.status_code < 500:
        problem = problem_with(error.status_code, error.detail)
    else:
        log.error("a request failed", extra={"path": request.url.path}, exc_info=error)
        problem = problem_with(500, "the server failed; its log has the cause")

    status, headers = problem.status, dict(getattr(error, "headers", None) or {})
    if status == HTTPStatus.UNAUTHORIZED:
        headers["WWW-Authenticate"] = "Bearer"
    if status in (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE):
        headers["Retry-After"] = str(error.retry_after if isinstance(error, Throttled) else 1)
    return Response(problem, status_code=status, media_type=MEDIA_TYPE, headers=headers)


def _from_framework(request: Request[Any, Any, Any], error: Exception) -> Exception:
    if isinstance(error, ValidationException):
        if isinstance(error.extra, list) and error.extra:
            first = error.extra[0]
            # Litestar names the handler's argument, which is camelCase on the wire.
            field = re.sub("_([a-z])", lambda match: match[1].upper(), first.get("key") or "")
            return InvalidInput(field, first["message"][:1].lower() + first["message"][1:])
        missing = re.search(r"parameter '(\w+)'", error.detail)
        return (
            InvalidInput(missing[1], "is required") if missing else InvalidInput("", error.detail)
        )
    if (
        isinstance(error, HTTPException)
        and error.status_code == HTTPStatus.REQUEST_ENTITY_TOO_LARGE
    ):
        limit = request.route_handler.resolve_request_max_body_size()
        return TooLarge("body", f"is larger than this endpoint's limit of {limit:,} bytes")
    return error
