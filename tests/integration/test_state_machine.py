"""Random histories of a few runs, checked at each step against what the rules predict."""

import contextlib
import random
from collections import Counter
from dataclasses import dataclass, field

import pytest

from taskflow.domain.attempts import Outcome
from taskflow.domain.errors import Conflict
from taskflow.domain.users import LOCAL_ADMIN
from tests.support import by_hand

FINISHED = {"succeeded", "dead_lettered", "cancelled"}


@dataclass
class Expected:
    status: str
    max_attempts: int
    failures: int = 0
    cancel_requested: bool = False
    is_due: bool = False
    outcomes: list = field(default_factory=list)


class History:
    def __init__(self, services, ticket, chance):
        self.services, self.ticket, self.chance = services, ticket, chance
        self.runs = {}
        self.claims = []
        self.paused = False

    def some_run(self):
        return self.chance.choice(list(self.runs.items())[-4:])

    async def enqueue(self):
        limit, delayed = self.chance.randint(1, 3), self.chance.random() < 0.15
        delay = 3_600_000 if delayed else None
        (run_id,) = await by_hand.enqueue(self.services, max_attempts=limit, delay_ms=delay)
        status = "delayed" if delayed else "waiting" if self.paused else "queued"
        self.runs[run_id] = Expected(status, limit)

    async def claim(self):
        claims = await by_hand.claim(self.services, self.ticket, list(self.runs))
        assert {c.run_id for c in claims} == {
            i for i, r in self.runs.items() if r.status == "queued"
        }
        for claim in claims:
            self.runs[claim.run_id].status = "running"
        self.claims += claims

    async def settle(self):
        """Old claims are settled again too, and must change nothing."""
        if not self.claims:
            return
        claim = self.chance.choice(self.claims[-4:])
        outcome = self.chance.choice([o for o in Outcome if o is not Outcome.CANCELLED])
        await by_hand.settle(self.services, [claim], outcome)
        run = self.runs[claim.run_id]
        if run.status != "running" or claim.attempt != len(run.outcomes) + 1:
            return
        run.outcomes.append(outcome)
        run.failures += outcome not in (Outcome.INTERRUPTED, Outcome.SNOOZED)
        if outcome is Outcome.SUCCEEDED:
            run.status = "succeeded"
        elif run.cancel_requested:
            run.status = "cancelled"
        elif outcome is Outcome.SNOOZED:
            run.status, run.is_due = "delayed", True
        elif run.max_attempts == 1 or run.failures == run.max_attempts:
            run.status = "dead_lettered"
        else:
            run.status, run.is_due = "retrying", True

    async def relay(self):
        await self.services.backlog.release_due(1000)
        for run in self.runs.values():
            if run.status in ("retrying", "delayed") and run.is_due:
                run.status = "waiting" if self.paused else "queued"

    async def cancel(self):
        run_id, run = self.some_run()
        is_too_late = run.status in ("succeeded", "dead_lettered")
        with pytest.raises(Conflict) if is_too_late else contextlib.nullcontext():
            await self.services.runs.cancel(LOCAL_ADMIN, str(run_id))
        if run.status == "running":
            run.cancel_requested = True
        elif not is_too_late:
            run.status = "cancelled"

    async def retry(self):
        run_id, run = self.some_run()
        with contextlib.nullcontext() if run.status in FINISHED else pytest.raises(Conflict):
            await self.services.runs.retry(LOCAL_ADMIN, str(run_id))
            self.runs[run_id] = Expected("retrying", run.max_attempts, 0, False, True, run.outcomes)

    async def toggle_pause(self):
        self.paused = not self.paused
        change = self.services.jobs.pause if self.paused else self.services.jobs.resume
        await change(LOCAL_ADMIN, "job")
        for run in self.runs.values():
            if run.status in ("queued", "waiting"):
                run.status = "waiting" if self.paused else "queued"

    async def fold(self):
        await self.services.counters.fold()

    async def check_statuses(self):
        found = await self.services.reader.results(list(self.runs))
        assert {int(r.id): r.status for r in found} == {i: r.status for i, r in self.runs.items()}

    async def check_history(self):
        for run_id, expected in self.runs.items():
            attempts = (await self.services.runs.get(str(run_id))).attempts
            assert [a.outcome for a in attempts if a.outcome] == expected.outcomes
            assert [a.number for a in attempts] == list(range(1, len(attempts) + 1))
        counts = (await self.services.counters.read(None, None, 1, 1)).counts
        assert +Counter(counts) == Counter(run.status for run in self.runs.values())


@pytest.mark.parametrize("seed", range(2))
async def test_every_history_follows_the_rules(services, seed):
    await by_hand.define(services, retry={"delayMs": 0})
    history = History(services, await by_hand.enlist(services), random.Random(seed))
    steps = {
        history.enqueue: 2,
        history.claim: 5,
        history.settle: 8,
        history.relay: 5,
        history.cancel: 2,
        history.retry: 3,
        history.toggle_pause: 1,
        history.fold: 1,
    }

    await history.enqueue()
    for step in history.chance.choices(list(steps), list(steps.values()), k=300):
        await step()
        await history.check_statuses()
    await history.check_history()
