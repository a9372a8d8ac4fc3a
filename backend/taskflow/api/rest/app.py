"""Puts the REST API together."""

from collections.abc import Sequence
from types import ModuleType

from litestar import Litestar, Router
from litestar.config.cors import CORSConfig
from litestar.datastructures import State
from litestar.exceptions import NotFoundException

from taskflow.api.dashboard import page_or_problem
from taskflow.api.realtime import events
from taskflow.api.rest import (
    alerts,
    analytics,
    audit,
    auth,
    config,
    dlq,
    doctor,
    enqueue,
    files,
    health,
    jobs,
    keys,
    queues,
    runs,
    schedules,
    secrets,
    users,
    why,
    workers,
    workflows,
)
from taskflow.api.rest.openapi import StructSchemas, openapi_config
from taskflow.api.rest.problems import problem_response
from taskflow.api.rest.request import MAX_BODY, Call, authenticate, limit_anonymous
from taskflow.application.use_cases import UseCases

PREFIX = "/api/v1"


def _guarded(module: ModuleType) -> Router:
    return Router(
        PREFIX,
        route_handlers=module.handlers,
        guards=[authenticate],
        security=[{"bearer": []}],
        tags=[module.__name__.rpartition(".")[2]],
    )


def _cors(origins: Sequence[str]) -> CORSConfig:
    return CORSConfig(
        list(origins),
        allow_headers=[
            "Authorization",
            "Content-Type",
            "Idempotency-Key",
            "traceparent",
            "tracestate",
        ],
        expose_headers=["Content-Disposition", "Retry-After"],
    )


def create_app(use_cases: UseCases, cors_origins: Sequence[str] = ()) -> Litestar:
    guarded = (
        auth,
        users,
        keys,
        audit,
        jobs,
        schedules,
        queues,
        enqueue,
        runs,
        why,
        dlq,
        workflows,
        workers,
        alerts,
        secrets,
        config,
        files,
        analytics,
        doctor,
        events,
    )
    structs = StructSchemas()
    return Litestar(
        [
            *health.handlers,
            Router(
                PREFIX, route_handlers=auth.public_handlers, guards=[limit_anonymous], tags=["auth"]
            ),
            *map(_guarded, guarded),
        ],
        state=State({"use_cases": use_cases}),
        cors_config=_cors(cors_origins) if cors_origins else None,
        request_class=Call,
        request_max_body_size=MAX_BODY,
        exception_handlers={Exception: problem_response, NotFoundException: page_or_problem},
        openapi_config=openapi_config(structs),
        plugins=[structs],
        logging_config=None,
    )
