"""Keeps the garbage collector off what a process imports, which is large and stays for good."""

import gc

_USUAL = gc.get_threshold()
_RARELY = 200_000


def begin_start_up() -> None:
    gc.set_threshold(_RARELY)


def end_start_up() -> None:
    """Without this, a burst of work spends half its time collecting over the imports."""
    gc.freeze()
    if gc.get_threshold()[0] == _RARELY:  # Unless the app has made its own choice.
        gc.set_threshold(*_USUAL)
