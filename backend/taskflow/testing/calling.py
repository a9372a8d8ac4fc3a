"""A context for calling a handler as the function that it is."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

import msgspec

from taskflow.domain.documents import Page
from taskflow.domain.errors import NotFound
from taskflow.domain.jobs import PYTHON_PREFIX, Job
from taskflow.domain.logs import Stream
from taskflow.domain.payloads import encode_payload
from taskflow.domain.progress import Progress
from taskflow.domain.runs import NULL, Overrides, RunStatus
from taskflow.domain.settlement import Claim
from taskflow.domain.workflows import StepResult
from taskflow.sdk.context import Context
from taskflow.sdk.link import Link
from taskflow.sdk.parents import Parents

# Only for its loop, on which plain handlers read their parents. It never connects.
_LINK = Link(None)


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


class _Parents:
    def __init__(self, steps: Mapping[str, Sequence[object]]) -> None:
        self._steps = list(steps)
        self._runs: list[StepResult] = []
        for step, outcomes in steps.items():
            if not isinstance(outcomes, list | tuple):
                raise TypeError(f"parents[{step!r}] must be a list, with a result for each run")
            for index, outcome in enumerate(outcomes):
                if isinstance(outcome, Exception):
                    status, result = RunStatus.DEAD_LETTERED, NULL
                    error = f"{type(outcome).__name__}: {outcome}"
                else:
                    status, error = RunStatus.SUCCEEDED, None
                    result = msgspec.Raw(encode_payload(outcome))
                run_id = str(len(self._runs) + 1)
                self._runs.append(StepResult(run_id, status, result, error, step=step, index=index))

    async def read(self, step: str | None, cursor: str, limit: int) -> Page[StepResult]:
        if step is not None and step not in self._steps:
            names = ", ".join(self._steps) or "none"
            raise NotFound(f"this run has no parent step {step!r}; it has {names}")
        return Page([run for run in self._runs if step in (None, run.step)])


class FakeContext(Context):
    """Keeps what the handler tells it, in `logs` and `reports`.

    `parents` has each parent step's results, one a run. An exception stands for a dead letter.
    """

    def __init__(
        self,
        *,
        run_id: int | str = 1,
        job: str = "test",
        queue: str = "default",
        attempt: int = 1,
        failures: int | None = None,
        tick: datetime | None = None,
        parents: Mapping[str, Sequence[object]] | None = None,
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
        self._parents = _Parents(parents or {})
        super().__init__(self._record)

    @property
    def parents(self) -> Parents:
        return Parents(self._parents.read, _LINK)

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
