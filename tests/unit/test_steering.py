from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from taskflow import App, InvalidInput, RetryAfter, Snooze
from taskflow.domain.progress import Progress, ProgressLines, checked_progress


@pytest.mark.parametrize("amount", [-1, float("nan"), float("inf"), "3", None, 2**60, 10**400])
def test_progress_refuses_what_is_no_amount(amount):
    with pytest.raises(InvalidInput, match="done: must be a number"):
        checked_progress(amount)


@pytest.mark.parametrize(
    ("report", "text"),
    [
        ((1200,), "1,200"),
        ((0, 0, "nothing to do"), "0 nothing to do"),
        ((999, 1000), "99% (999 of 1,000)"),
        ((Decimal("2.5"), 2), "100% (2.5 of 2)"),
    ],
)
def test_progress_in_words(report, text):
    assert str(checked_progress(*report)) == text


@pytest.mark.parametrize(
    ("output", "last"),
    [
        ("::progress 1/4\n::progress 3/4 a b\r\nmore\n", Progress(3, 4, "a b")),
        ("::progress 12.5%\n::progress 99%", Progress(12.5, 100)),
        ("::progress 7 rows\n", Progress(7, None, "rows")),
        ("say ::progress 1/2\n::progress -1\n::progress 1/x\n", None),
    ],
)
@given(size=st.integers(1, 50))
def test_a_commands_progress_is_found_however_its_output_is_cut(output, last, size):
    lines = ProgressLines()
    found = [lines.feed(output[at : at + size]) for at in range(0, len(output), size)]
    assert [None, *filter(None, found)][-1] == last


@pytest.mark.parametrize("kind", [Snooze, RetryAfter])
@pytest.mark.parametrize("delay", [-1, "soon", "99999d"])
def test_a_bad_delay_is_refused(kind, delay):
    with pytest.raises(InvalidInput, match=r"^delay: "):
        kind(delay)


def test_hooks_that_would_never_run_are_refused():
    async def with_a_yield(ctx=None):
        yield

    with pytest.raises(TypeError, match="plain `def hook"):
        App().around(with_a_yield)
    with pytest.raises(TypeError, match="cannot yield"):
        App().on_startup(with_a_yield)
