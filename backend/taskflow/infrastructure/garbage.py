"""Keeps the garbage collector off what it cannot free, such as all that a process imports."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_USUAL = gc.get_threshold()
_RARELY = 200_000


def begin_start_up() -> None:
    gc.set_threshold(_RARELY)


def end_start_up() -> None:
    """Without this, a burst of work spends half its time collecting over the imports."""
    gc.freeze()
    if gc.get_threshold()[0] == _RARELY:  # Unless the app has made its own choice.
        gc.set_threshold(*_USUAL)


@contextmanager
def uncollected() -> Iterator[None]:
    """For short work that makes very many objects and no cycles."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
