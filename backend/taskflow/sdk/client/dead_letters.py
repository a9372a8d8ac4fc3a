"""Dead letters, their groups and replays."""

import time
from collections.abc import Iterator, Sequence
from typing import TypedDict, Unpack

from taskflow.domain.dead_letters import DeadLetterGroup
from taskflow.domain.documents import without_nones
from taskflow.domain.limits import read_rate
from taskflow.domain.replays import ACTIVE, Replay
from taskflow.domain.runs import Affected, RunSummary
from taskflow.sdk.client.transport import Resource, segment

_FOLLOW_SECONDS = 0.25


class Filter(TypedDict, total=False):
    job: str | None
    queue: str | None
    group: str | None


class DeadLetters(Resource):
    """To retry or purge every one, say `everything=True`."""

    def retry(
        self, ids: Sequence[str] | None = None, *, everything: bool = False, **where: Unpack[Filter]
    ) -> int:
        return self._act("retry", ids, everything, where)

    def purge(
        self, ids: Sequence[str] | None = None, *, everything: bool = False, **where: Unpack[Filter]
    ) -> int:
        return self._act("purge", ids, everything, where)

    def list(self, *, limit: int | None = None, **where: Unpack[Filter]) -> Iterator[RunSummary]:
        return self._http.items("dlq", RunSummary, limit, **where)

    def groups(
        self, *, job: str | None = None, queue: str | None = None, limit: int | None = None
    ) -> Iterator[DeadLetterGroup]:
        """Largest first."""
        return self._http.items("dlq/groups", DeadLetterGroup, limit, job=job, queue=queue)

    def group(self, group: str) -> DeadLetterGroup:
        return self._http.get(f"dlq/groups/{segment(group)}", DeadLetterGroup)

    def replay(
        self,
        group: str,
        *,
        canary: int | None = None,
        rate: str | None = None,
        max_in_flight: int | None = None,
    ) -> Replay:
        """Start one, at a rate such as `20/s`. It goes on without this program."""
        pace = None if rate is None else read_rate(rate, "rate")
        body = without_nones({"canary": canary, "rate": pace, "maxInFlight": max_in_flight})
        return self._http.post(f"dlq/groups/{segment(group)}/replay", Replay, body)

    def replays(self, *, group: str | None = None, limit: int | None = None) -> Iterator[Replay]:
        """Newest first."""
        return self._http.items("dlq/replays", Replay, limit, group=group)

    def get_replay(self, replay: str) -> Replay:
        return self._http.get(f"dlq/replays/{segment(replay)}", Replay)

    def follow(self, replay: str) -> Iterator[Replay]:
        """The replay each time that it has changed, until it has ended."""
        last = None
        while True:
            if (current := self.get_replay(replay)) != last:
                yield (last := current)
            if current.status not in ACTIVE:
                return
            time.sleep(_FOLLOW_SECONDS)

    def stop(self, replay: str) -> Replay:
        return self._http.post(f"dlq/replays/{segment(replay)}/stop", Replay)

    def _act(self, action: str, ids: Sequence[str] | None, everything: bool, where: Filter) -> int:
        selection = without_nones({**where, "ids": ids, "all": everything})
        return self._http.post(f"dlq/{action}", Affected, selection).count
