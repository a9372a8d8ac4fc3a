"""The `command` handler: runs a program, and tells how it ended."""

import contextlib
import errno
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO

import msgspec

from taskflow.application.ports.handlers import LocalAttempt, SecretReader
from taskflow.domain.attempts import SIGNAL_NAMES, Ending, Outcome, Report, describe_exit, ended
from taskflow.domain.commands import CommandConfig
from taskflow.domain.errors import TaskFlowError
from taskflow.domain.secrets import expand, names_in
from taskflow.domain.ticks import tick_text
from taskflow.domain.tracing import trace_headers
from taskflow.infrastructure.handlers.command_output import CommandOutput
from taskflow.infrastructure.handlers.command_process import CommandProcess
from taskflow.infrastructure.process_groups import Reaper

_INHERITED = {
    *("PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LANGUAGE", "TZ", "TMPDIR"),
    *("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_RUNTIME_DIR"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR"),
}
# Linux refuses a variable of 128 KiB, and arguments share their room with the environment.
_MAX_PAYLOAD_VARIABLE = 64 * 1024
# As shells report them.
_CANNOT_RUN = 126
_NOT_FOUND = 127

_SUCCESS = Ending(Outcome.SUCCEEDED, report=Report(exit_code=0))


class CommandHandler:
    def __init__(self, secrets: SecretReader, reaper: Reaper) -> None:
        self._secrets = secrets
        self._reaper = reaper
        self._inherited = {"PATH": os.defpath} | {
            name: value
            for name, value in os.environ.items()
            if name in _INHERITED or name.startswith("LC_")
        }

    async def __call__(self, attempt: LocalAttempt) -> Ending:
        try:
            return await self._run(attempt, msgspec.convert(attempt.config, CommandConfig))
        except TaskFlowError as error:
            return ended(Outcome.FAILED, str(error))

    async def _run(self, attempt: LocalAttempt, config: CommandConfig) -> Ending:
        names = names_in([*config.env.values()]) if config.env else None
        secrets = await self._secrets.reveal(names, attempt.revision) if names else {}
        output = await CommandOutput.open(attempt, secrets.values())
        arguments = _arguments(config)
        directory = _directory(attempt, config)
        with contextlib.ExitStack() as files:
            environment = {
                **self._inherited,
                **{name: expand(value, secrets) for name, value in config.env.items()},
                **_run_variables(attempt, files),
            }
            stdin = files.enter_context(_file_holding(config.stdin)) if config.stdin else None
            try:
                process = CommandProcess(
                    arguments, environment, directory, stdin, output, self._reaper
                )
            except OSError as error:
                return _not_started(error, arguments[0], directory, environment)
            return _ending(await process.wait())


def _arguments(config: CommandConfig) -> list[str]:
    if not config.shell:
        return [config.command, *config.args]
    shell = "/bin/sh" if config.shell is True else config.shell
    return [shell, "-c", config.command, shell, *config.args]


def _directory(attempt: LocalAttempt, config: CommandConfig) -> str | None:
    queue = attempt.queue
    chosen = config.dir or (queue.dir if queue else None) or config.fallback_dir
    # Unlike pathlib, this leaves an unknown ~user as it is, to be reported as missing.
    return os.path.expanduser(chosen) if chosen else None  # noqa: PTH111


def _run_variables(attempt: LocalAttempt, files: contextlib.ExitStack) -> dict[str, str]:
    claim = attempt.claim
    variables = {
        "TASKFLOW_RUN_ID": str(claim.run_id),
        "TASKFLOW_JOB": attempt.job.name,
        "TASKFLOW_ATTEMPT": str(claim.attempt),
    }
    variables |= {name.upper(): value for name, value in trace_headers(claim.overrides).items()}
    if tick := tick_text(claim.overrides):
        variables["TASKFLOW_TICK"] = tick
    if len(claim.payload.encode()) <= _MAX_PAYLOAD_VARIABLE:
        variables["TASKFLOW_PAYLOAD"] = claim.payload
    if claim.payload != "null":
        descriptor, path = tempfile.mkstemp(prefix="taskflow-payload-", suffix=".json")
        files.callback(Path(path).unlink, missing_ok=True)  # The command may have moved it.
        with os.fdopen(descriptor, "wb") as file:
            file.write(claim.payload.encode())
        variables["TASKFLOW_PAYLOAD_FILE"] = path
    return variables


@contextlib.contextmanager
def _file_holding(text: str) -> Iterator[IO[bytes]]:
    """A file rather than a pipe, so that nobody has to feed it."""
    with tempfile.TemporaryFile() as file:
        file.write(text.encode())
        file.seek(0)
        yield file


def _ending(code: int) -> Ending:
    if code == 0:
        return _SUCCESS
    report = Report(
        error=f"the command {describe_exit(code)}",
        exit_code=code if code > 0 else None,
        signal=SIGNAL_NAMES.get(-code, str(-code)) if code < 0 else None,
    )
    return Ending(Outcome.FAILED, report=report)


def _not_started(
    error: OSError, program: str, directory: str | None, environment: Mapping[str, str]
) -> Ending:
    code, problem = _CANNOT_RUN, f"cannot run {program[:200]!r}: {error.strerror}"
    if directory and error.filename == directory:
        problem = f"cannot enter the directory {directory[:500]!r}: {error.strerror}"
    elif error.errno == errno.ENOEXEC:
        problem += "; a script must start with a line such as #!/bin/sh"
    elif error.errno == errno.ENOENT:
        code, path = _NOT_FOUND, environment["PATH"]
        if shutil.which(Path(directory or "", program) if "/" in program else program, path=path):
            problem += "; the interpreter in its #! line is missing, or the line ends in CRLF"
        elif "/" not in program:
            problem = f"command not found: {program[:200]!r} is not in the command's PATH"
    return Ending(Outcome.FAILED, report=Report(error=problem, exit_code=code))
