"""The entry point of the SDK."""

from collections.abc import Callable, Coroutine, Mapping
from typing import (
    TYPE_CHECKING,
    Any,
    Concatenate,
    ParamSpec,
    Self,
    TypeVar,
    Unpack,
    overload,
)

import msgspec

from taskflow.application.ports.handlers import Handler
from taskflow.domain.documents import convert, without_nones
from taskflow.domain.durations import Duration, optional_ms
from taskflow.domain.errors import InvalidInput
from taskflow.domain.jobs import PYTHON_PREFIX, Declaration, Isolation, check_definition
from taskflow.domain.limits import read_rate
from taskflow.domain.retention import Period, read_period
from taskflow.domain.retry import Backoff
from taskflow.sdk.context import Context
from taskflow.sdk.hooks import Around, Hook, Hooks, checked_around, checked_hook
from taskflow.sdk.job_function import DeclaredJob, JobFunction, is_async
from taskflow.sdk.link import Link
from taskflow.sdk.run_handle import RunHandle
from taskflow.sdk.timing import Timing, schedule_of
from taskflow.sdk.workflow_builder import WorkflowBuilder
from taskflow.sdk.workflow_handle import WorkflowHandle

if TYPE_CHECKING:
    from taskflow.settings import Settings

P = ParamSpec("P")
R = TypeVar("R")
H = TypeVar("H", bound=Hook)
A = TypeVar("A", bound=Around)


class JobOptions(Timing, total=False):
    name: str
    queue: str
    host: str
    priority: int
    timeout: Duration
    max_attempts: int
    backoff: Backoff
    retry_delay: Duration
    retry_factor: float
    max_retry_delay: Duration
    retry_jitter: float
    isolation: Isolation
    callbacks: dict[str, Any]
    expires_in: Duration
    concurrency: int
    rate: str
    key: str
    key_concurrency: int
    key_rate: str
    keep_succeeded: Period
    keep_cancelled: Period
    keep_dead_lettered: Period


class App:
    """A set of jobs. It talks to Postgres and Redis itself, and connects on first use."""

    def __init__(self, settings: "Settings | None" = None) -> None:
        self.jobs: dict[str, DeclaredJob] = {}
        self._link = Link(settings)
        self.job = JobDecorator(self.jobs, self._link, {})
        self.hooks = Hooks()

    def on_startup(self, hook: H) -> H:
        """Call it, plain or async, in each process that runs handlers, before the first."""
        self.hooks.startup.append(checked_hook(hook))
        return hook

    def on_shutdown(self, hook: H) -> H:
        """Call it, plain or async, in each such process after its last handler."""
        self.hooks.shutdown.append(checked_hook(hook))
        return hook

    def around(self, hook: A) -> A:
        """Run each handler at the `yield` of this generator, which takes the `Context`."""
        self.hooks.around.append(checked_around(hook))
        return hook

    def handlers(self) -> dict[str, Handler]:
        """What a worker calls, by the handler's name."""
        return {
            job.definition.handler: self.hooks.wrap(job.handler()) for job in self.jobs.values()
        }

    def run(self, run_id: str) -> RunHandle[Any]:
        """The handle of a run that was enqueued earlier, or elsewhere."""
        return RunHandle(run_id, self._link, msgspec.json.decode)

    def workflow(self, name: str) -> WorkflowBuilder:
        """A new workflow: add its steps, then submit it."""
        return WorkflowBuilder(name, self._link)

    def workflow_handle(self, workflow_id: str) -> WorkflowHandle:
        """Of a workflow that was submitted earlier, or elsewhere."""
        return WorkflowHandle(workflow_id, self._link)

    async def close(self) -> None:
        """Close this event loop's connections now. Using the app again opens new ones."""
        await self._link.close()

    def close_sync(self) -> None:
        """Likewise for those of the blocking calls, which all threads share."""
        self._link.close_sync()

    async def __aenter__(self) -> Self:
        await self._link.services()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def __enter__(self) -> Self:
        self._link.run_sync(self._link.services())
        return self

    def __exit__(self, *_: object) -> None:
        self.close_sync()


class JobDecorator:
    """`@app.job`, with or without options."""

    def __init__(self, jobs: dict[str, DeclaredJob], link: Link, options: JobOptions) -> None:
        self._jobs = jobs
        self._link = link
        self._options = options

    @overload
    def __call__(  # type: ignore[overload-overlap]
        self, function: Callable[Concatenate[Context, P], Coroutine[Any, Any, R]], /
    ) -> JobFunction[Callable[Concatenate[Context, P], Coroutine[Any, Any, R]], P, R]: ...
    @overload
    def __call__(
        self, function: Callable[P, Coroutine[Any, Any, R]], /
    ) -> JobFunction[Callable[P, Coroutine[Any, Any, R]], P, R]: ...
    @overload
    def __call__(
        self, function: Callable[Concatenate[Context, P], R], /
    ) -> JobFunction[Callable[Concatenate[Context, P], R], P, R]: ...
    @overload
    def __call__(self, function: Callable[P, R], /) -> JobFunction[Callable[P, R], P, R]: ...
    @overload
    def __call__(self, /, **options: Unpack[JobOptions]) -> "JobDecorator": ...

    def __call__(self, function: Any = None, /, **options: Any) -> Any:
        chosen: Any = {**self._options, **options}
        if unknown := options.keys() - JobOptions.__optional_keys__:
            raise TypeError(f"@app.job has no option {unknown.pop()!r}")
        if function is None:
            return JobDecorator(self._jobs, self._link, chosen)
        if not callable(function):
            raise TypeError(f"@app.job takes options by name, as in @app.job(name={function!r})")
        job = DeclaredJob(function, _definition(function, chosen), self._link)
        name = job.definition.name
        if name in self._jobs:
            raise InvalidInput("name", f"two jobs are named {name!r}: give one another with name=")
        self._jobs[name] = job
        return JobFunction(job)


def _definition(function: Callable[..., Any], options: JobOptions) -> Declaration:
    name = options.get("name") or function.__name__
    retry = {
        "maxAttempts": options.get("max_attempts"),
        "backoff": options.get("backoff"),
        "delayMs": optional_ms(options.get("retry_delay"), "retry_delay"),
        "factor": options.get("retry_factor"),
        "maxDelayMs": optional_ms(options.get("max_retry_delay"), "max_retry_delay"),
        "jitter": options.get("retry_jitter"),
    }
    fields = {
        "name": name,
        "handler": PYTHON_PREFIX + name,
        "description": (function.__doc__ or "").strip().partition("\n")[0][:2000],
        "queue": options.get("queue"),
        "host": options.get("host"),
        "priority": options.get("priority"),
        "timeoutMs": optional_ms(options.get("timeout"), "timeout"),
        "expiresInMs": optional_ms(options.get("expires_in"), "expires_in"),
        "retry": retry,
        "limits": _limits(options),
        "retention": _retention(options),
        "callbacks": options.get("callbacks"),
        "isolation": options.get("isolation") or ("shared" if is_async(function) else "process"),
    }
    definition = convert(without_nones(fields), Declaration)
    check_definition(definition)
    timing: Any = {key: value for key, value in options.items() if key in Timing.__optional_keys__}
    definition.schedule = schedule_of(**timing) if without_nones(timing) else None
    return definition


def _retention(options: Mapping[str, Any]) -> dict[str, Any]:
    names = {
        "succeededMs": "keep_succeeded",
        "cancelledMs": "keep_cancelled",
        "deadLetteredMs": "keep_dead_lettered",
    }
    return {
        field: read_period(options[name], name)
        for field, name in names.items()
        if options.get(name) is not None
    }


def _limits(options: JobOptions) -> dict[str, Any]:
    rate, key_rate = options.get("rate"), options.get("key_rate")
    return {
        "concurrency": options.get("concurrency"),
        "rate": read_rate(rate, "rate") if rate else None,
        "key": options.get("key"),
        "keyConcurrency": options.get("key_concurrency"),
        "keyRate": read_rate(key_rate, "key_rate") if key_rate else None,
    }
