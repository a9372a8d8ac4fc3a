"""Child processes that never outlive the block that started them."""

import os
import signal
import subprocess
from contextlib import contextmanager, suppress

# Far longer than any healthy step: it is what makes a stuck run end by itself.
STEP_TIMEOUT = 120
STOP_TIMEOUT = 10


class BenchError(Exception):
    """A step failed, so it has no figure."""


@contextmanager
def running(command, **options):
    # A group of its own lets the stop reach the process's children too.
    try:
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, start_new_session=True, text=True, **options
        )
    except FileNotFoundError as error:
        raise BenchError(f"{command[0]} is not installed") from error
    try:
        yield process
    finally:
        try:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(STOP_TIMEOUT)
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def output_of(command, timeout=STEP_TIMEOUT, **options):
    """Run a command to its end and return what it printed."""
    shown = " ".join(map(str, command))
    with running(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options) as process:
        try:
            output, errors = process.communicate(timeout=timeout)
        except subprocess.TimeoutExpired:
            raise BenchError(f"`{shown}` did not end within {timeout} s") from None
    if process.returncode:
        raise BenchError(f"`{shown}` exited with {process.returncode}:\n{output}{errors}")
    return output.strip()
