"""Following runs to their end, and ending as they did."""

import contextlib
import shutil
import sys
from collections.abc import Iterator, Sequence

import click

from taskflow.cli.output import note, plain, print_json
from taskflow.cli.session import connect
from taskflow.domain.attempts import Outcome
from taskflow.domain.errors import RunFailed, Unavailable
from taskflow.domain.logs import MAX_LINE, LogLine
from taskflow.domain.progress import Progress
from taskflow.domain.runs import NULL, Run, RunResult, RunStatus

TIMED_OUT = 124


def report_new_run(run: Run, *, wait: bool, as_json: bool, is_command: bool = False) -> None:
    """Print its ID or, with `wait`, see it through. stdout gets its output, or else its result."""
    if not wait:
        print_json(run) if as_json else click.echo(run.id)
        return
    if sys.stderr.isatty() or run.status is not RunStatus.QUEUED:
        note(f"Run {run.id} is {run.status}.")
    with leaving_them_running([run.id]):
        result = follow(run.id, use_stdout=is_command and not as_json)
    if as_json:
        print_json(connect().runs.get(run.id))
    elif result.result != NULL and not is_command:
        print_json(result.result)
    exit_as([result])


def follow(run: str, *, use_stdout: bool) -> RunResult:
    with contextlib.closing(_ProgressLine()) as progress:
        for line in connect().runs.logs(run, follow=True, on_progress=progress.show):
            progress.close()
            to_stderr = not use_stdout or line.stream != "stdout"
            is_data = not to_stderr and not sys.stdout.isatty()
            print_line(line, to_stderr=to_stderr, raw=is_data)
    return connect().runs.wait(run)


class _ProgressLine:
    """The last line of a terminal, drawn over as it changes. A pipe or a file gets none."""

    def __init__(self) -> None:
        self._shown: Progress | None = None

    def show(self, progress: Progress | None) -> None:
        if progress != self._shown and sys.stderr.isatty():
            self._shown = progress
            text = plain(str(progress or ""))[: shutil.get_terminal_size().columns - 1]
            click.echo(f"\r\x1b[K{text}", nl=False, err=True)

    def close(self) -> None:
        self.show(None)


def print_line(line: LogLine, *, to_stderr: bool = False, raw: bool = False) -> None:
    text = line.message if raw else plain(line.message, keep_lines=True)
    # The log keeps a long line in pieces of this length.
    click.echo(text, nl=len(line.message) != MAX_LINE, err=to_stderr, color=True)


@contextlib.contextmanager
def leaving_them_running(runs: Sequence[str]) -> Iterator[None]:
    """If the wait is cut short, say that the runs are not."""
    try:
        yield
    except (KeyboardInterrupt, Unavailable):
        one = runs[0] if len(runs) == 1 else None
        note(
            f"\nStopped waiting. {f'Run {one} goes' if one else 'The runs go'} on: follow with "
            f"`taskflow logs -f {one or 'RUN'}`, or cancel with "
            f"`taskflow runs cancel {one or 'RUN'}`."
        )
        raise


def exit_as(results: Sequence[RunResult]) -> None:
    """Name each run that did not succeed, and exit with the code of the first."""
    failures = [result for result in results if result.status is not RunStatus.SUCCEEDED]
    for failure in failures:
        note(f"error: {RunFailed(failure.id, failure.status, failure.error)}")
    if failures:
        sys.exit(exit_code(connect().runs.get(failures[0].id)))


def exit_code(run: Run) -> int:
    """Of a run that did not succeed, as a shell would give it."""
    if run.attempts and run.attempts[-1].outcome is Outcome.TIMED_OUT:
        return TIMED_OUT
    code = run.exit_code or 1
    return 128 - code if code < 0 else code
