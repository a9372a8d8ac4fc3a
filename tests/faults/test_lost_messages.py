"""A process dies, or a reply goes missing, between two steps of a run's path."""

import signal
import subprocess
import sys

import pytest

from taskflow.domain.users import LOCAL_ADMIN
from taskflow.infrastructure.postgres.execution_store import CLAIM, FINISH
from tests.faults.rig import ONE_CLEAN_ATTEMPT
from tests.support.waiting import PATIENCE, eventually, until

THE_CLAIM = b"python:quick", CLAIM
THE_SETTLE = b"succeeded", FINISH

DYING_PRODUCER = """
import os
from tests.faults.jobs import quick

print(*(run.id for run in quick.enqueue_many_sync([{}] * 50)), flush=True)
os.kill(os.getpid(), 9)
"""


def produce_and_die(fleet, **settings):
    producer = subprocess.run(
        [sys.executable, "-c", DYING_PRODUCER],
        env=fleet.environment(**settings),
        capture_output=True,
        timeout=PATIENCE,
    )
    assert producer.returncode == -signal.SIGKILL, producer.stderr
    return [int(run_id) for run_id in producer.stdout.split()]


async def test_runs_finish_when_their_producer_dies_before_publishing(rig, redis_proxy):
    rig.worker()
    redis_proxy.go_silent()
    await rig.assert_each_ran_once(produce_and_die(rig.fleet, redis_url=redis_proxy.url))


async def test_runs_finish_when_a_worker_dies_holding_their_message(rig, postgres_proxy):
    doomed = rig.worker(database_url=postgres_proxy.url)
    trap = postgres_proxy.trap("hold the request", *THE_CLAIM)
    run_ids = await rig.enqueue_many("quick", [{}] * 50)
    until(trap.sprung.is_set)
    doomed.signal_family(signal.SIGKILL)
    rig.worker()
    await rig.assert_each_ran_once(run_ids)


@pytest.mark.parametrize("fault", ["cut the reply", "swallow the reply"])
@pytest.mark.parametrize("statement", [THE_CLAIM, THE_SETTLE], ids=["claim", "settle"])
async def test_a_lost_reply_neither_strands_nor_repeats_a_run(
    rig, postgres_proxy, statement, fault
):
    rig.worker(database_url=postgres_proxy.url, database_timeout="2s")
    trap = postgres_proxy.trap(fault, *statement)
    run_id = await rig.enqueue("quick", max_attempts=1)
    await eventually(trap.answered.is_set)
    assert await rig.story(run_id) == ONE_CLEAN_ATTEMPT
    await rig.assert_each_ran_once([run_id, await rig.enqueue("quick")])


async def test_a_claim_that_arrives_after_its_sender_gave_up_takes_nothing(rig, postgres_proxy):
    rig.worker(database_url=postgres_proxy.url, database_timeout="3s", concurrency=1)
    trap = postgres_proxy.trap("hold the request", *THE_CLAIM)
    run_id = await rig.enqueue("quick")
    await eventually(trap.sprung.is_set)
    # This takes the only slot, so that the first run is still there for the late claim.
    await rig.start("hold", priority=10)
    trap.released.set()
    await eventually(trap.answered.is_set)
    assert (await rig.run(run_id)).status == "queued"
    rig.ledger.open()
    assert await rig.story(run_id) == ONE_CLEAN_ATTEMPT


async def test_a_fence_that_arrives_late_leaves_running_runs_alone(rig):
    rig.worker()
    running = await rig.start("hold", max_attempts=1)
    [(executor_id,)] = rig.query("SELECT id FROM taskflow.executors")
    await rig.services.executors.fence(executor_id)
    # It is stopped by the same look that would take the first run for lost.
    later = await rig.start("hold")
    await rig.services.runs.cancel(LOCAL_ADMIN, str(later))
    await rig.finished(later)
    rig.ledger.open()
    assert await rig.story(running) == ONE_CLEAN_ATTEMPT
