"""TaskFlow: jobs that run now or later, with retries, and are never lost."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from taskflow.domain.errors import (
        Conflict,
        Forbidden,
        InvalidInput,
        NotFound,
        PermanentError,
        RunFailed,
        TaskFlowError,
        Throttled,
        Unauthenticated,
        Unavailable,
    )
    from taskflow.domain.postponing import RetryAfter, Snooze
    from taskflow.sdk.app import App
    from taskflow.sdk.client import Client
    from taskflow.sdk.context import Context
    from taskflow.sdk.run_handle import RunHandle
    from taskflow.sdk.work import Work
    from taskflow.sdk.workflow_handle import WorkflowHandle
else:
    _HOMES = {
        "App": "sdk.app",
        "Client": "sdk.client",
        "Context": "sdk.context",
        "RetryAfter": "domain.postponing",
        "RunHandle": "sdk.run_handle",
        "Snooze": "domain.postponing",
        "Work": "sdk.work",
        "WorkflowHandle": "sdk.workflow_handle",
    }

    # Loaded on use: the CLI needs no App, and an application needs no HTTP client.
    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module 'taskflow' has no attribute {name!r}")
        return getattr(import_module(f"taskflow.{_HOMES.get(name, 'domain.errors')}"), name)


__all__ = [
    "App",
    "Client",
    "Conflict",
    "Context",
    "Forbidden",
    "InvalidInput",
    "NotFound",
    "PermanentError",
    "RetryAfter",
    "RunFailed",
    "RunHandle",
    "Snooze",
    "TaskFlowError",
    "Throttled",
    "Unauthenticated",
    "Unavailable",
    "Work",
    "WorkflowHandle",
]
