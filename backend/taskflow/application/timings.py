"""An executor's histograms. They are gathered in memory, so that no run pays for a write."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter

from taskflow.application.ports.metrics import MetricStore
from taskflow.domain.histograms import Histogram, Series
from taskflow.domain.settlement import Claim, Settlement

FLUSH_INTERVAL = 5.0

# These keep the work for each run out of the interpreter.
_OF_CLAIM, _WAIT = attrgetter("job_id", "queue"), attrgetter("waited")
_OF_SETTLEMENT, _DURATION = attrgetter("claim.job_id", "claim.queue"), attrgetter("duration")


class Timings:
    def __init__(self, store: MetricStore) -> None:
        self._store = store
        self._fresh = defaultdict[Series, Histogram](Histogram)
        self._unsent: dict[Series, Histogram] = {}

    def started(self, claims: Sequence[Claim]) -> None:
        for key, alike in groupby(claims, _OF_CLAIM):
            self._fresh[Series("wait", *key)].observe(list(map(_WAIT, alike)))

    def ended(self, settlements: Sequence[Settlement]) -> None:
        for key, alike in groupby(settlements, _OF_SETTLEMENT):
            if seen := [seconds for seconds in map(_DURATION, alike) if seconds is not None]:
                self._fresh[Series("duration", *key)].observe(seen)

    async def flush(self) -> None:
        """What Postgres did not take is sent the next time."""
        await self._send()
        self._unsent, self._fresh = self._fresh, defaultdict(Histogram)
        await self._send()

    async def _send(self) -> None:
        if self._unsent:
            await self._store.add(self._unsent)
            self._unsent = {}
