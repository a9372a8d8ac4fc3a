"""A cancel meets a claim, a settle or a retry."""

import asyncio
import contextlib
import random

from taskflow.domain.errors import Conflict
from taskflow.domain.users import LOCAL_ADMIN


async def test_a_run_that_reports_cancelled_never_starts_again(rig):
    rig.worker(processes=2)
    rig.ledger.open()
    chance = random.Random(26)
    starts_when_cancelled = {}

    async def race():
        # Some succeed at once, some after retries, and some would be retried for ever.
        failures = chance.choice([0, 1, 3, 10**6])
        run_id = await rig.enqueue("hold", {"failures": failures}, max_attempts=1000)
        await asyncio.sleep(chance.choice([0, 0.002, 0.01, 0.1]) * chance.random())
        with contextlib.suppress(Conflict):
            await rig.services.runs.cancel(LOCAL_ADMIN, str(run_id))
        run = await rig.finished(run_id)
        starts = len(rig.ledger.starts(run_id))
        assert starts <= run.attempt == len(run.attempts)
        if run.status == "cancelled":
            starts_when_cancelled[run_id] = starts
        else:
            assert (run.status, starts) == ("succeeded", failures + 1)

    async def racer():
        for _ in range(20):
            await race()

    await asyncio.gather(*(racer() for _ in range(6)))
    await rig.finished(await rig.enqueue("hold", delay="1s"))
    assert (await rig.drained())["cancelled"] == len(starts_when_cancelled)
    assert {i: len(rig.ledger.starts(i)) for i in starts_when_cancelled} == starts_when_cancelled


async def test_cancels_and_manual_retries_never_overlap_two_attempts(rig):
    rig.worker(processes=2)
    run_ids = await rig.enqueue_many("hold", [{}] * 6)
    runs = rig.services.runs

    async def keep_asking(action, run_id):
        for _ in range(20):
            with contextlib.suppress(Conflict):
                await action(LOCAL_ADMIN, str(run_id))
            await asyncio.sleep(0.02)

    await asyncio.gather(*(keep_asking(a, i) for i in run_ids for a in (runs.cancel, runs.retry)))
    for run_id in run_ids:
        await runs.cancel(LOCAL_ADMIN, str(run_id))
    assert await rig.drained() == {"cancelled": len(run_ids)}
    assert sorted(rig.ledger.starts()) == sorted(rig.ledger.unwound())

    rig.ledger.open()
    for run_id in run_ids:
        await runs.retry(LOCAL_ADMIN, str(run_id))
        *earlier, last = (await rig.finished(run_id)).attempts
        assert last.outcome == "succeeded"
        for attempt, following in zip(earlier, [*earlier[1:], last], strict=False):
            assert attempt.outcome == "cancelled"
            assert attempt.started_at < following.started_at
