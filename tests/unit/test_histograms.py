from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from taskflow.application.timings import Timings
from taskflow.domain.errors import Unavailable
from taskflow.domain.histograms import BOUNDS, Histogram
from taskflow.domain.settlement import Claim

seconds = st.floats(0, 1e6) | st.sampled_from(BOUNDS[:-1])


@given(st.lists(st.lists(seconds, max_size=10), max_size=4))
def test_each_value_is_counted_under_the_first_bound_that_holds_it(batches):
    histogram, values = Histogram(), [value for batch in batches for value in batch]
    for batch in batches:
        histogram.observe(batch)
    assert histogram.counts == Counter(min(b for b in BOUNDS if value <= b) for value in values)
    assert histogram.seconds == pytest.approx(sum(values))


async def test_what_a_flush_could_not_store_goes_with_the_next():
    class Store:
        is_up = False
        stored = Counter()

        async def add(self, histograms):
            if not self.is_up:
                raise Unavailable
            self.stored.update({s.job_id: sum(h.counts.values()) for s, h in histograms.items()})

    timings = Timings(store := Store())
    for _ in range(3):
        timings.started([Claim(1, 1, 0, False, job, "q", "null", None) for job in (1, 2, 1)])
        with pytest.raises(Unavailable):
            await timings.flush()
    store.is_up = True
    await timings.flush()
    await timings.flush()
    assert store.stored == {1: 6, 2: 3}
