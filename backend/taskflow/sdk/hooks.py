"""An app's own code around its processes and its handlers."""

import contextlib
import inspect
import logging
from collections.abc import Awaitable, Callable, Iterator
from typing import Any, TypeAlias

from taskflow.application.ports.handlers import ActiveAttempt, Handler
from taskflow.domain.attempts import failure_from
from taskflow.domain.errors import StartupError
from taskflow.sdk.context import Context

log = logging.getLogger(__name__)

Hook: TypeAlias = Callable[[], object]
Around: TypeAlias = Callable[[Context], Iterator[None]]


class Hooks:
    def __init__(self) -> None:
        self.startup: list[Hook] = []
        self.shutdown: list[Hook] = []
        self.around: list[Around] = []

    @contextlib.contextmanager
    def started(self, complete: Callable[[Any], object]) -> Iterator[None]:
        """`complete` runs a coroutine. Plain hooks are called with no loop running."""

        def failure_of(hook: Hook) -> str | None:
            try:
                if inspect.iscoroutine(returned := hook()):
                    complete(returned)
            except (Exception, SystemExit) as error:
                report = failure_from(error).report
                assert report
                name = getattr(hook, "__name__", hook)
                return f"hook {name} failed: {report.error}\n{report.traceback}".rstrip()
            return None

        for hook in self.startup:
            if failure := failure_of(hook):
                raise StartupError(f"the start-up {failure}")
        try:
            yield
        finally:
            for hook in reversed(self.shutdown):
                if failure := failure_of(hook):
                    log.error("the app did not shut down cleanly", extra={"cause": failure})

    def wrap(self, handler: Handler) -> Handler:
        for hook in reversed(self.around):
            handler = _wrapped(handler, contextlib.contextmanager(hook))
        return handler


def checked_hook(hook: Hook) -> Hook:
    if inspect.isgeneratorfunction(hook) or inspect.isasyncgenfunction(hook):
        raise TypeError("a start-up or shutdown hook cannot yield: write one function for each")
    return hook


def checked_around(hook: Around) -> Around:
    if not inspect.isgeneratorfunction(hook):
        raise TypeError(
            "@app.around takes a plain `def hook(ctx)` that yields once, with no other decorator. "
            "It serves async handlers too"
        )
    return hook


def _wrapped(
    handler: Handler, hook: Callable[[Context], contextlib.AbstractContextManager[None]]
) -> Handler:
    @contextlib.contextmanager
    def surrounding(attempt: ActiveAttempt) -> Iterator[None]:
        # A hook that reports an error and forgets `raise` must not turn it into a success.
        swallowed = None
        with hook(Context(attempt)):
            try:
                yield
            except BaseException as error:
                swallowed = error
                raise
        if swallowed is not None:
            raise swallowed

    def call(attempt: ActiveAttempt) -> Any:
        with surrounding(attempt):
            return handler.call(attempt)

    async def call_async(attempt: ActiveAttempt) -> Any:
        with surrounding(attempt):
            running: Awaitable[Any] = handler.call(attempt)
            return await running

    return handler._replace(call=call_async if handler.is_async else call)
