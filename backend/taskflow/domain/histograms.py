"""How long attempts waited and ran, counted in buckets."""

from bisect import bisect_left, bisect_right
from typing import Literal, NamedTuple, TypeAlias

Measure: TypeAlias = Literal["wait", "duration"]

# Upper bounds in seconds. Each one is a time series for every job, so there are few.
BOUNDS = (0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 30, 60, 300, 900, 3600, 21600, float("inf"))


class Series(NamedTuple):
    measure: Measure
    job_id: int
    queue: str


class Histogram:
    def __init__(self) -> None:
        self.counts: dict[float, int] = {}
        """By upper bound, and not cumulative."""
        self.seconds = 0.0

    def observe(self, values: list[float]) -> None:
        """A step for each bucket in use, not for each value. It sorts the list."""
        values.sort()
        self.seconds += sum(values)
        start = 0
        while start < len(values):
            bound = BOUNDS[bisect_left(BOUNDS, values[start])]
            end = bisect_right(values, bound, start)
            self.counts[bound] = self.counts.get(bound, 0) + end - start
            start = end
