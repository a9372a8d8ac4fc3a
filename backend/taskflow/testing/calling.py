"""A context for calling a handler as the function that it is."""

from datetime import UTC, datetime

import msgspec

from taskflow.domain.jobs import PYTHON_PREFIX, Job
from taskflow.domain.logs import Stream
from taskflow.domain.progress import Progress
from taskflow.domain.runs import Overrides
from taskflow.domain.settlement import Claim
from taskflow.sdk.context import Context


class _Attempt:
    def __init__(self, claim: Claim, job: Job) -> None:
        self.claim = claim
        self.job = job
        self.lines: list[str] = []
        self.reports: list[Progress] = []
        self.checks_left = float("inf")

    def write(self, stream: Stream, text: str, level: str | None = None) -> None:
        self.lines.append(text.removesuffix("\n"))

    def report(self, progress: Progress) -> None:
        self.reports.append(progress)

    def must_stop(self) -> bool:
        self.checks_left -= 1
        return self.checks_left < 0


class FakeContext(Context):
    """Keeps what the handler tells it, in `logs` and `reports`."""

    def __init__(
        self,
        *,
        run_id: int | str = 1,
        job: str = "test",
        queue: str = "default",
        attempt: int = 1,
        failures: int | None = None,
        tick: datetime | None = None,
    ) -> None:
        claim = Claim(
            run_id=int(run_id),
            attempt=attempt,
            failures=attempt - 1 if failures is None else failures,
            isolated=False,
            job_id=1,
            queue=queue,
            payload="null",
            overrides=msgspec.json.encode(Overrides(tick=tick)).decode(),
        )
        now = datetime.now(UTC)
        definition = Job(
            id="1",
            status="active",
            name=job,
            handler=PYTHON_PREFIX + job,
            queue=queue,
            created_at=now,
            updated_at=now,
        )
        self._record = _Attempt(claim, definition)
        super().__init__(self._record)

    @property
    def logs(self) -> list[str]:
        """What went to `ctx.log`."""
        return self._record.lines

    @property
    def reports(self) -> list[Progress]:
        """Each call of `ctx.progress`."""
        return self._record.reports

    def cancel(self, *, after_checks: int = 0) -> None:
        """Make `ctx.cancelled` true, once it has been false this many more times."""
        self._record.checks_left = after_checks
