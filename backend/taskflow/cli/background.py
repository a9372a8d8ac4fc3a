"""Leaving a server or a worker running in the background."""

import os
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TextIO

import click

from taskflow.cli.output import note, plain
from taskflow.infrastructure.embedded.home import prepare_home
from taskflow.infrastructure.instances import Kind

_STOP_COMMANDS = {"server": "taskflow stop", "worker": "taskflow worker stop"}


def detach(home: Path, kind: Kind) -> Callable[[], None]:
    """Returns only in a new background process, which calls the result once it is ready.

    The caller's process waits for that and exits, or else exits with the other's error.
    """
    prepare_home(home)
    log = home / f"{kind}.log"
    output = os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
    with log.open(errors="replace") as printed:
        printed.seek(0, os.SEEK_END)
        hearing, telling = os.pipe()
        if pid := os.fork():
            os.close(telling)
            if sys.stderr.isatty():
                note(f"Starting the {kind}…")
            _await_start(pid, hearing, printed)
            note(f"The {kind} is running as process {pid}, and logs to {log}.")
            note(f"Stop it with `{_STOP_COMMANDS[kind]}`.")
            sys.exit(0)
    os.setsid()
    nothing = os.open(os.devnull, os.O_RDONLY)
    for stream, source in enumerate((nothing, output, output)):
        os.dup2(source, stream)
    for descriptor in (nothing, output, hearing):
        os.close(descriptor)

    def announce() -> None:
        try:
            os.write(telling, b"ready")
        except BrokenPipeError:
            pass  # Nobody is waiting any more, which is no reason to stop.
        finally:
            os.close(telling)

    return announce


def _await_start(pid: int, hearing: int, printed: TextIO) -> None:
    try:
        is_ready = os.read(hearing, 1)
    except KeyboardInterrupt:
        os.kill(pid, signal.SIGTERM)
        raise
    code = 0 if is_ready else os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    for line in printed:
        # Of a good start, only the lines for people: the others are the JSON log.
        if not is_ready or not line.startswith("{"):
            click.echo(plain(line, keep_lines=True), nl=False, err=not is_ready)
    if not is_ready:
        sys.exit(max(code, 1))
