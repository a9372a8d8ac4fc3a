"""A worker that is told to stop finishes what it can and hands back the rest."""

import signal

from tests.faults.rig import ONE_CLEAN_ATTEMPT, gone
from tests.support.waiting import PATIENCE, eventually


async def draining(rig):
    await eventually(lambda: rig.query("SELECT id FROM taskflow.workers WHERE status = 'draining'"))
    # An executor withdraws these once it claims no more.
    await eventually(
        lambda: not rig.query("SELECT id FROM taskflow.executors WHERE declarations <> '{}'")
    )


async def test_a_short_run_finishes_and_a_long_one_keeps_its_last_attempt(rig):
    worker = rig.worker(drain_time="4s")
    short = await rig.start("hold", {"gate": "short"})
    long = await rig.enqueue("hold", {"failures": 2})
    await rig.started(long, times=3)
    apart = await rig.start("hold_in_process")
    once = await rig.start("hold", max_attempts=1)
    family = [member.pid for member in worker.family()]

    worker.popen.terminate()
    await draining(rig)
    rig.ledger.open("short")
    late = await rig.enqueue("quick")
    assert worker.popen.wait(PATIENCE) == 0
    await gone(*family)
    assert await rig.story(short) == ONE_CLEAN_ATTEMPT
    assert await rig.story(once) == (["interrupted"], "dead_lettered")
    assert not rig.ledger.starts(late)
    assert rig.ledger.unwound(apart)
    assert rig.query("SELECT status FROM taskflow.workers") == [("stopped",)]

    rig.ledger.open()
    rig.worker()
    assert await rig.story(long) == (["failed", "failed", "interrupted", "succeeded"], "succeeded")
    assert await rig.story(apart) == (["interrupted", "succeeded"], "succeeded")


async def test_a_signal_to_every_process_drains_too(rig):
    """As systemd sends it, unless told otherwise."""
    worker = rig.worker()
    run_ids = [await rig.start(job, max_attempts=1) for job in ("hold", "hold_in_process")]
    worker.signal_family(signal.SIGTERM)
    await draining(rig)
    rig.ledger.open()
    assert worker.popen.wait(PATIENCE) == 0
    await rig.assert_each_ran_once(run_ids)


async def test_a_second_ctrl_c_interrupts_at_once(rig):
    worker = rig.worker(drain_time="1h")
    run_id = await rig.start("hold")
    worker.popen.send_signal(signal.SIGINT)
    await draining(rig)
    worker.popen.send_signal(signal.SIGINT)
    assert worker.popen.wait(PATIENCE) == 0
    assert [attempt.outcome for attempt in (await rig.run(run_id)).attempts] == ["interrupted"]


async def test_code_that_will_not_stop_is_killed_and_spends_no_attempt(rig):
    worker = rig.worker(drain_time="0s")
    run_id = await rig.start("ignore_cancellation")
    assert worker.stop() == 0
    await gone((await rig.started(run_id)).pid)
    assert rig.query("SELECT failures, status <> 'running' FROM taskflow.runs") == [(0, True)]
