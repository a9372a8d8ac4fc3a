"""What a handler can know about its run."""

import logging
from datetime import datetime

from taskflow.application.ports.handlers import ActiveAttempt
from taskflow.domain.documents import Page
from taskflow.domain.errors import InvalidInput
from taskflow.domain.progress import checked_progress
from taskflow.domain.runs import parse_overrides
from taskflow.domain.workflows import StepResult, step_of
from taskflow.sdk.link import Link
from taskflow.sdk.parents import Parents


class Context:
    """Passed to a handler's parameter that is annotated with this type."""

    __slots__ = ("_attempt", "_link")

    def __init__(self, attempt: ActiveAttempt, link: Link | None = None) -> None:
        self._attempt = attempt
        self._link = link

    @property
    def run_id(self) -> str:
        """The same in every attempt, which makes it a good idempotency key for other systems."""
        return str(self._attempt.claim.run_id)

    @property
    def job_id(self) -> str:
        return self._attempt.job.id

    @property
    def job(self) -> str:
        return self._attempt.job.name

    @property
    def queue(self) -> str:
        return self._attempt.claim.queue

    @property
    def attempt(self) -> int:
        """Starts at 1, and counts every start, also one after a snooze."""
        return self._attempt.claim.attempt

    @property
    def failures(self) -> int:
        """How many of `max_attempts` were spent before this attempt."""
        return self._attempt.claim.failures

    @property
    def cancelled(self) -> bool:
        """Whether it has to stop: for a cancel, its timeout, or its worker's shutdown.

        A handler that has looked gets three seconds to return before it is stopped by force.
        """
        return self._attempt.must_stop()

    def progress(self, done: float, total: float | None = None, message: str | None = None) -> None:
        """Show how far it has got. It never waits for Postgres, so a loop may call it freely."""
        self._attempt.report(checked_progress(done, total, message))

    @property
    def tick(self) -> datetime | None:
        """The time, in UTC, that a schedule or a backfill made this run for, however late it is."""
        return parse_overrides(self._attempt.claim.overrides).tick

    @property
    def parents(self) -> Parents:
        """The runs that this step of a workflow waited for, with their results."""
        link, own = self._link, step_of(self._attempt.claim.overrides)
        if link is None:
            raise InvalidInput("parents", "are for the handler: an around hook must not wait")

        async def read(step: str | None, cursor: str, limit: int) -> Page[StepResult]:
            return await (await link.services()).step_results.of_parents(own, step, cursor, limit)

        return Parents(read, link)

    @property
    def log(self) -> "RunLogger":
        """Writes to the run's log from any thread: `ctx.log("sent")`, `ctx.log.warning(...)`."""
        return RunLogger(self._attempt)


class RunLogger(logging.Logger):
    def __init__(self, attempt: ActiveAttempt) -> None:
        super().__init__(attempt.job.name, logging.DEBUG)
        self._attempt = attempt

    def __call__(self, message: object, *arguments: object) -> None:
        self.info(message, *arguments)

    def handle(self, record: logging.LogRecord) -> None:
        self._attempt.write("log", _format(record) + "\n", record.levelname.lower())


_format = logging.Formatter().format
