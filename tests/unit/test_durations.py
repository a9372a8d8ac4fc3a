from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from taskflow import InvalidInput
from taskflow.domain.durations import format_elapsed, format_ms, to_ms


@pytest.mark.parametrize(
    ("ms", "spellings"),
    [
        (90_000, [90, 90.0, "90", "90s", " 90 S ", "1m30s", "1m 30s", "1.5m"]),
        (250, [0.25, "0.25", "250ms", timedelta(milliseconds=250)]),
        (86_400_000, ["1d", "24h", timedelta(days=1)]),
        (0, [0, "0s", 1e-9]),
    ],
)
def test_every_spelling_means_the_same(ms, spellings):
    assert {to_ms(spelling) for spelling in spellings} == {ms}


@pytest.mark.parametrize(
    "bad", ["", "soon", "-5s", -1, "1h30", "1,5h", "1w", float("nan"), 1e99, True, None, [5]]
)
def test_anything_else_is_refused_by_name(bad):
    with pytest.raises(InvalidInput, match=r"^timeout: .* such as 90"):
        to_ms(bad, "timeout")


@given(st.integers(0, 10**12))
def test_a_printed_duration_reads_back_nearly_whole(ms):
    assert ms * 0.95 <= to_ms(format_ms(ms)) <= ms


def test_a_measured_time_keeps_its_milliseconds_only_below_a_second():
    assert [*map(format_elapsed, (0.25, 11.779, 3725.4))] == ["250ms", "12s", "1h2m"]
