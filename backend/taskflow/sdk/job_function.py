"""A function that is also a job."""

import functools
import inspect
from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, TypeVar, Unpack

from taskflow.application.orders import Order
from taskflow.application.ports.handlers import ActiveAttempt, Handler
from taskflow.domain.errors import InvalidInput, NotFound, PermanentError, TooLarge
from taskflow.domain.jobs import Declaration
from taskflow.domain.runs import MAX_BULK, Overrides, RunOptions
from taskflow.domain.users import LOCAL_ADMIN
from taskflow.infrastructure.tracing import current_trace
from taskflow.sdk.connections import Borrowed
from taskflow.sdk.context import Context
from taskflow.sdk.link import Link
from taskflow.sdk.options import Options, run_options
from taskflow.sdk.run_handle import RunHandle
from taskflow.sdk.signature import Signature
from taskflow.sdk.work import Work, encoded_batch

F = TypeVar("F", bound=Callable[..., Any])
P = ParamSpec("P")
R = TypeVar("R")


class DeclaredJob:
    """What `@app.job` knows: the function, and the definition that it stands for."""

    def __init__(self, function: Callable[..., Any], definition: Declaration, link: Link) -> None:
        self.function = function
        self.definition = definition
        self.link = link

    @functools.cached_property
    def signature(self) -> Signature:
        # Not before first use, when the names in its annotations exist.
        return Signature(self.function)

    def handler(self) -> Handler:
        function, signature = self.function, self.signature

        def call(attempt: ActiveAttempt) -> Any:
            try:
                arguments = signature.decode(attempt.claim.payload)
            except InvalidInput as error:
                raise PermanentError(error) from None
            if signature.context_name:
                arguments[signature.context_name] = Context(attempt, self.link)
            return function(**arguments)

        return Handler(call, is_async=is_async(function))


def is_async(function: Callable[..., Any]) -> bool:
    """Also behind a plain decorator, whose coroutine would otherwise never be awaited."""
    return inspect.iscoroutinefunction(inspect.unwrap(function, stop=inspect.iscoroutinefunction))


class Enqueuer(Generic[P, R]):
    def __init__(
        self, job: DeclaredJob, options: RunOptions, key: str | None, connection: object = None
    ) -> None:
        self._job = job
        self._options = options
        self._key = key
        self._connection = connection

    def with_options(
        self,
        *,
        idempotency_key: str | None = None,
        connection: object = None,
        **chosen: Unpack[Options],
    ) -> "Enqueuer[P, R]":
        """Options for the runs that are enqueued through what this returns.

        With a `connection` or session, they commit or roll back with its transaction.
        """
        return Enqueuer(
            self._job,
            run_options(self._options, **chosen),
            self._key if idempotency_key is None else idempotency_key,
            self._connection if connection is None else connection,
        )

    async def enqueue(self, /, *args: P.args, **kwargs: P.kwargs) -> RunHandle[R]:
        """When this returns, the run is stored and will not be lost."""
        return (await self._send([self._payload(args, kwargs)], self._borrowed(), current_trace()))[
            0
        ]

    async def enqueue_many(self, arguments: Iterable[Mapping[str, Any]]) -> list[RunHandle[R]]:
        """Up to 10,000 runs, all or none."""
        return await self._send(self._payloads(arguments), self._borrowed(), current_trace())

    def enqueue_sync(self, /, *args: P.args, **kwargs: P.kwargs) -> RunHandle[R]:
        return self._send_sync([self._payload(args, kwargs)])[0]

    def enqueue_many_sync(self, arguments: Iterable[Mapping[str, Any]]) -> list[RunHandle[R]]:
        return self._send_sync(self._payloads(arguments))

    def step(self, /, *args: P.args, **kwargs: P.kwargs) -> Work[R]:
        """One run, to add to a workflow."""
        return self._work([self._payload(args, kwargs)], is_batch=False)

    def batch(self, arguments: Iterable[Mapping[str, Any]]) -> Work[list[R]]:
        """A run for each, to add to a workflow as one step."""
        return self._work(encoded_batch(arguments, self._job.signature.encode), is_batch=True)

    def _work(self, payloads: list[str], *, is_batch: bool) -> Work[Any]:
        if self._key is not None or self._connection is not None:
            raise TypeError("give idempotency_key and connection to the workflow's submit()")
        definition, decode = self._job.definition, self._job.signature.decode_result
        return Work(definition.name, self._options, payloads, is_batch, decode, definition)

    def _payload(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> str:
        signature = self._job.signature
        return signature.encode(signature.bind(args, kwargs) if args else kwargs)

    def _payloads(self, arguments: Iterable[Mapping[str, Any]]) -> list[str]:
        items = list(islice(arguments, MAX_BULK + 1))
        if len(items) > MAX_BULK:
            raise TooLarge("runs", f"the limit is {MAX_BULK:,} a call")
        payloads: list[str] = []
        try:
            payloads.extend(map(self._job.signature.encode, items))
        except InvalidInput as error:
            raise error.under(f"runs[{len(payloads)}]") from None
        return payloads

    def _borrowed(self) -> Borrowed | None:
        return None if self._connection is None else Borrowed(self._connection)

    def _send_sync(self, payloads: list[str]) -> list[RunHandle[R]]:
        borrowed = self._borrowed()
        serve = borrowed.lend_this_thread() if borrowed else None
        return self._job.link.run_sync(self._send(payloads, borrowed, current_trace()), serve)

    async def _send(
        self, payloads: list[str], borrowed: Borrowed | None, trace: Overrides
    ) -> list[RunHandle[R]]:
        job = self._job
        services = await job.link.services()
        orders = [Order(self._options, payloads, trace)]
        request = LOCAL_ADMIN, job.definition.name, orders, self._key, borrowed
        try:
            receipt = await services.enqueuing.enqueue(*request)
        except NotFound:
            await services.declarations.introduce(job.definition)
            receipt = await services.enqueuing.enqueue(*request)
        link, decode = job.link, job.signature.decode_result
        return [RunHandle(run_id, link, decode) for run_id in receipt.ids]


class JobFunction(Enqueuer[P, R], Generic[F, P, R]):
    """Calling it calls the function; `enqueue` runs it on a worker."""

    def __init__(self, job: DeclaredJob) -> None:
        functools.update_wrapper(self, job.function)
        super().__init__(job, RunOptions(), None)
        self.name = job.definition.name

    if TYPE_CHECKING:
        __call__: F
    else:

        def __call__(self, /, *args, **kwargs):
            return self._job.function(*args, **kwargs)
