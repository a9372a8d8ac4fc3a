"""Locks on folders. The kernel drops them when their holder dies, so none is ever stale."""

import fcntl
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def opened(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def sync_folder(folder: Path) -> None:
    """Make what was renamed into it outlast a power cut."""
    with opened(folder) as descriptor:
        os.fsync(descriptor)


@contextmanager
def locked(folder: Path, when_taken: Callable[[], None] = lambda: None) -> Iterator[int]:
    """Hold `folder`. If another holds it, call `when_taken`, and wait unless that raises."""
    with opened(folder) as descriptor:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            when_taken()
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        try:
            yield descriptor
        finally:
            # Closing is not enough while a forked child has a copy.
            fcntl.flock(descriptor, fcntl.LOCK_UN)
