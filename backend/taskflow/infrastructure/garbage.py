"""Keeps the garbage collector off what it cannot free, such as all that a process imports."""

import gc

_USUAL = gc.get_threshold()[0]
_WHILE_STARTING = 200_000
# A batch of requests or ticks is thousands of objects that live briefly and make no cycles.
_WITHOUT_HANDLERS = 20_000


def begin_start_up() -> None:
    gc.set_threshold(_WHILE_STARTING)


def end_start_up(*, runs_handlers: bool = False) -> None:
    """Without this, a burst of work spends half its time collecting over the imports."""
    gc.freeze()
    if gc.get_threshold()[0] == _WHILE_STARTING:  # Unless the app has made its own choice.
        gc.set_threshold(_USUAL if runs_handlers else _WITHOUT_HANDLERS)
