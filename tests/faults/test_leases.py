"""Workers and executors that die, freeze, or disagree about the time."""

import os
import signal
from datetime import UTC, datetime, timedelta

import msgspec
import pytest

from taskflow.bootstrap.services import Services
from taskflow.domain.queues import QueueDefinition
from taskflow.domain.users import LOCAL_ADMIN
from tests.faults.rig import LEASE, ONE_CLEAN_ATTEMPT, gone
from tests.support.fleet import ROOT
from tests.support.waiting import eventually

HOUR = timedelta(hours=1)
SECOND_TRY = ["lost", "succeeded"], "succeeded"


async def test_the_runs_of_a_killed_executor_restart_without_waiting_for_the_lease(rig):
    rig.worker()
    shared, apart = [await rig.start(job, timeout="6h") for job in ("hold", "hold_in_process")]
    once = await rig.start("hold", max_attempts=1)
    os.kill((await rig.started(shared)).pid, signal.SIGKILL)
    await gone((await rig.started(apart)).pid)
    rig.ledger.open()
    assert await rig.story(shared) == await rig.story(apart) == SECOND_TRY
    assert "SIGKILL" in (await rig.run(shared)).attempts[0].error
    assert await rig.story(once) == (["lost"], "dead_lettered")
    assert len(rig.ledger.starts(once)) == 1


async def test_a_killed_worker_leaves_no_process_and_its_runs_restart_elsewhere(rig):
    doomed = rig.worker(lease=LEASE)
    run_ids = [await rig.start(job, timeout="6h") for job in ("hold", "hold_in_process")]
    family = [member.pid for member in doomed.family()]
    doomed.popen.kill()
    await gone(*family)
    rig.ledger.open()
    rig.worker()
    assert [await rig.story(run_id) for run_id in run_ids] == [SECOND_TRY] * 2
    workers = await rig.services.workers.page(None, 10)
    assert [worker.status for worker in workers] == ["online", "lost"]


async def test_a_run_that_outlasts_five_leases_starts_once_even_if_it_blocks(rig):
    rig.worker(lease=LEASE)
    run_ids = [await rig.start(job) for job in ("hold", "hold_in_process", "block_the_loop")]
    await rig.heartbeats(25)
    rig.ledger.open()
    await rig.assert_each_ran_once(run_ids)


async def test_the_late_result_of_a_frozen_worker_is_refused(rig):
    frozen = rig.worker(lease=LEASE)
    # It blocks, so that it ends before its executor can learn that the run has gone.
    run_id = await rig.start("block_the_loop")
    frozen.signal_family(signal.SIGSTOP)
    other = rig.worker()
    await rig.started(run_id, times=2)
    other.signal_family(signal.SIGSTOP)
    rig.ledger.open()
    frozen.signal_family(signal.SIGCONT)
    frozen.wait_for_output("already had an outcome")
    assert (await rig.run(run_id)).status == "running"
    # The thawed worker is the only one awake, and takes work again.
    assert (await rig.finished(await rig.enqueue("quick"))).status == "succeeded"
    other.signal_family(signal.SIGCONT)
    assert await rig.story(run_id) == SECOND_TRY


@pytest.mark.parametrize("job", ["hold", "ignore_cancellation", "block_the_loop"])
async def test_a_thawed_worker_stops_a_run_that_was_given_to_another(rig, job):
    frozen = rig.worker(lease=LEASE)
    run_id = await rig.start(job)
    first = await rig.started(run_id)
    frozen.signal_family(signal.SIGSTOP)
    rig.worker()
    await rig.started(run_id, times=2)
    frozen.signal_family(signal.SIGCONT)
    if job == "hold":
        assert await eventually(rig.ledger.unwound) == [first]
    else:
        await gone(first.pid)
    assert [attempt.outcome for attempt in (await rig.run(run_id)).attempts] == ["lost", None]


async def test_a_worker_cut_off_while_it_enlists_does_not_hold_up_recovery(rig, postgres_proxy):
    doomed = rig.worker(database_url=postgres_proxy.url, database_timeout="2s", lease=LEASE)
    run_id = await rig.start("hold")
    # Postgres has no deadline between preparing and executing, so no lock may be held by then.
    trap = postgres_proxy.trap("swallow the reply", b"INSERT INTO taskflow.executors")
    os.kill((await rig.started(run_id)).pid, signal.SIGKILL)
    await eventually(trap.answered.is_set)
    doomed.signal_family(signal.SIGKILL)
    rig.worker()
    await eventually(lambda: rig.query("SELECT id FROM taskflow.workers WHERE status = 'lost'"))
    rig.ledger.open()
    assert await rig.story(run_id) == SECOND_TRY


WRONG_CLOCK = """
import time

true_ns = time.time_ns
time.time_ns = lambda: true_ns() + {hours} * 3600 * 10**9
time.time = lambda: time.time_ns() / 10**9
"""


async def test_clocks_that_are_an_hour_out_change_nothing(rig, tmp_path, monkeypatch):
    for name, hours in (("fast", 1), ("slow", -1)):
        site = tmp_path / name
        site.mkdir()
        (site / "sitecustomize.py").write_text(WRONG_CLOCK.format(hours=hours))
        monkeypatch.setattr("tests.support.fleet.ROOT", f"{site}{os.pathsep}{ROOT}")
        logged_at = rig.worker(queues=name, lease=LEASE * 2).wait_for_output('"at": "(.+?)"')[1]
        assert round((datetime.fromisoformat(logged_at) - datetime.now(UTC)) / HOUR) == hours

    queues = ("fast", "slow")
    held = [await rig.start("hold", queue=queue, timeout="30m") for queue in queues]
    soon = [await rig.enqueue("quick", queue=queue, delay="1s") for queue in queues]
    later = [await rig.enqueue("quick", queue=queue, delay="30m") for queue in queues]
    await rig.heartbeats(7)
    rig.ledger.open()
    for run_id in held + soon:
        assert await rig.story(run_id) == ONE_CLEAN_ATTEMPT
    for run in [await rig.run(run_id) for run_id in soon]:
        assert 1 <= (run.started_at - run.created_at).total_seconds() < 60
        assert 0 <= (run.finished_at - run.started_at).total_seconds() < 60
    assert [(await rig.run(run_id)).status for run_id in later] == ["delayed"] * 2


async def test_a_process_that_is_cut_off_while_it_admits_runs_holds_up_no_limit(
    rig, settings, postgres_proxy
):
    rig.worker(database_timeout="1s")
    await rig.services.queues.create(LOCAL_ADMIN, QueueDefinition(name="default", max_parallel=1))
    cut_off = await Services.open(
        msgspec.structs.replace(settings, database_url=postgres_proxy.url, database_timeout=600)
    )
    trap = postgres_proxy.trap("swallow the reply", b"WITH rooms AS")
    cut_off.admission.nudge(["queue default"])
    await eventually(trap.answered.is_set)

    assert await rig.story(await rig.enqueue("quick")) == ONE_CLEAN_ATTEMPT
    await cut_off.aclose()
