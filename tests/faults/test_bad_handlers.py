"""Handlers that block, crash or leak harm nothing but their own runs."""

import pytest

from taskflow.domain.users import LOCAL_ADMIN
from tests.chaos.processes import role
from tests.faults.rig import LEASE, ONE_CLEAN_ATTEMPT, gone


@pytest.mark.parametrize(
    "job", ["block_the_loop", "spin", "hold_the_gil", "ignore_cancellation", "hold_in_thread"]
)
async def test_a_timeout_stops_code_that_will_not_stop_and_excuses_its_neighbour(rig, job):
    rig.worker()
    neighbour = await rig.start("hold", {"gate": "later"}, max_attempts=2)
    run_id = await rig.start(job, timeout="500ms", max_attempts=1)
    assert await rig.story(run_id) == (["timed_out"], "dead_lettered")
    [start] = rig.ledger.starts(run_id)
    await gone(start.pid)
    await rig.started(neighbour, times=2)
    assert rig.query("SELECT failures FROM taskflow.runs") == [(0,)]


async def test_a_timeout_stops_a_handler_in_a_process_and_nothing_else(rig):
    rig.worker()
    neighbour = await rig.start("hold")
    for job in ("hold_in_process", "hold_the_gil_in_process"):
        run_id = await rig.start(job, timeout="500ms", max_attempts=1)
        assert await rig.story(run_id) == (["timed_out"], "dead_lettered")
        await gone((await rig.started(run_id)).pid)
    assert rig.ledger.unwound()[0] == rig.ledger.starts()[1]
    rig.ledger.open()
    assert await rig.story(neighbour) == ONE_CLEAN_ATTEMPT


async def test_handlers_that_block_a_thread_can_fill_every_slot(rig):
    rig.worker(concurrency=40)
    for run_id in await rig.enqueue_many("hold_in_thread", [{}] * 40):
        await rig.started(run_id)
    assert len(rig.ledger.starts()) == 40


async def test_a_cancel_stops_a_handler_that_blocks_the_loop(rig):
    rig.worker()
    run_id = await rig.start("block_the_loop")
    await rig.services.runs.cancel(LOCAL_ADMIN, str(run_id))
    assert await rig.story(run_id) == (["cancelled"], "cancelled")
    await gone((await rig.started(run_id)).pid)


async def test_an_executor_that_is_blocked_with_no_run_to_blame_is_replaced(rig):
    rig.worker(lease=LEASE)
    run_id = await rig.start("leave_a_blocker_behind")
    await rig.finished(run_id)
    rig.ledger.open("block")
    await gone((await rig.started(run_id)).pid)
    assert (await rig.finished(await rig.enqueue("quick"))).status == "succeeded"


CAUSES = {
    "abort": "SIGABRT",
    "be killed for memory": "SIGKILL",
    "ask for too much memory": "MemoryError",
    "exit": "SystemExit: 3",
}


@pytest.mark.parametrize("job", ["misbehave", "misbehave_in_process"])
async def test_only_the_runs_that_crash_are_dead_lettered(rig, job):
    rig.worker(concurrency=8)
    healthy = [await rig.start(each, max_attempts=2) for each in ("hold", "hold_in_process")]
    healthy += await rig.enqueue_many("quick", [{"seconds": 0.05}] * 20, max_attempts=2)
    culprits = await rig.enqueue_many(job, [{"how": how} for how in CAUSES], max_attempts=2)
    for run_id, cause in zip(culprits, CAUSES.values(), strict=True):
        run = await rig.finished(run_id)
        assert run.status == "dead_lettered"
        assert cause in run.error
    rig.ledger.open()
    assert await rig.drained() == {"succeeded": len(healthy), "dead_lettered": len(culprits)}


async def test_a_process_that_dies_as_it_starts_is_replaced_until_it_is_a_habit(rig):
    rig.worker()
    await rig.finished(await rig.enqueue("quick"))
    for doom in ("1", "2", "3"):
        (rig.fleet.folder / f"doom-{doom}").touch()
    unlucky = await rig.finished(await rig.enqueue("hold_in_process", max_attempts=1))
    assert "SIGKILL as it started" in unlucky.error

    rig.ledger.open()
    for doom in ("parent", "self"):
        (rig.fleet.folder / f"doom-{doom}").touch()
    run_id = await rig.enqueue("hold_in_process", max_attempts=1)
    assert await rig.story(run_id) == ONE_CLEAN_ATTEMPT
    assert not list(rig.fleet.folder.glob("doom-*"))


HANGS_IN_A_CHILD = """
import multiprocessing, time
from taskflow.runtime import children
from tests.faults.jobs import app

children.START_LIMIT, children._EXIT_GRACE = 1, 0.1
if multiprocessing.parent_process():
    time.sleep(3600)
"""


async def test_a_process_that_hangs_as_it_starts_is_given_up(rig):
    (rig.fleet.folder / "hangs.py").write_text(HANGS_IN_A_CHILD)
    worker = rig.worker(app="hangs:app")
    run = await rig.finished(await rig.enqueue("hold_in_process", max_attempts=1))
    assert "the app did not load within 1s" in run.error
    assert "child" not in map(role, worker.family())


@pytest.mark.parametrize("how", ["exit", "exit in a task"])
async def test_sys_exit_ends_its_attempt_and_no_other(rig, how):
    rig.worker()
    neighbour = await rig.start("hold", max_attempts=1)
    run_id = await rig.enqueue("misbehave", {"how": how})
    assert await rig.story(run_id) == (["failed"] * 3, "dead_lettered")
    assert (await rig.run(run_id)).error == "SystemExit: 3"
    rig.ledger.open()
    assert await rig.story(neighbour) == ONE_CLEAN_ATTEMPT


async def test_sys_exit_in_a_task_does_not_reach_the_next_run_of_its_process(rig):
    rig.worker(concurrency=1)
    exits = await rig.enqueue("misbehave_apart", {"how": "exit in a task"}, max_attempts=1)
    assert (await rig.finished(exits)).error == "SystemExit: 3"
    following = await rig.enqueue("misbehave_apart", {"how": "not at all"})
    assert await rig.story(following) == ONE_CLEAN_ATTEMPT
    assert len({start.pid for start in rig.ledger.starts()}) == 1


@pytest.mark.parametrize("job", ["allocate_and_raise", "allocate_and_raise_in_process"])
async def test_memory_stays_flat_over_thousands_of_failures(rig, job):
    worker = rig.worker(concurrency=2)

    async def memory_after(runs):
        await rig.enqueue_many(job, [{}] * runs)
        await rig.drained()
        return sum(member.memory_info().rss for member in worker.family())

    warm = await memory_after(300)
    # The runs allocate 200 MB between them.
    assert await memory_after(1000) - warm < 20_000_000
    assert await rig.drained() == {"dead_lettered": 1300}
