"""No run waits behind one that has nothing to do with it."""

from tests.faults.rig import ONE_CLEAN_ATTEMPT
from tests.support.waiting import eventually


async def test_a_run_waits_for_a_worker_with_its_handler_and_blocks_nothing(rig):
    (rig.fleet.folder / "old.py").write_text(
        "from tests.faults.jobs import app\ndel app.jobs['hold']\n"
    )
    rig.worker(app="old:app")
    waiting = await rig.enqueue("hold", priority=100, max_attempts=1)
    for _ in range(2):
        assert await rig.story(await rig.enqueue("quick")) == ONE_CLEAN_ATTEMPT
    run = await rig.run(waiting)
    assert (run.status, run.attempt) == ("queued", 0)

    async def lacking_handler():
        reasons = (await rig.services.explaining.why(str(waiting))).reasons
        return [r.message for r in reasons] == ["No live worker has the handler 'python:hold'."]

    await eventually(lacking_handler)

    rig.ledger.open()
    rig.worker()
    assert await rig.story(waiting) == ONE_CLEAN_ATTEMPT


async def test_short_runs_do_not_wait_for_a_long_one_from_the_same_call(rig):
    rig.worker(concurrency=1)
    rig.worker(concurrency=1)
    rig.ledger.open("short")
    long, *short = await rig.enqueue_many("hold", [{}] + [{"gate": "short"}] * 10)
    for run_id in short:
        assert await rig.story(run_id) == ONE_CLEAN_ATTEMPT
    assert (await rig.run(long)).status == "running"


async def test_runs_do_not_wait_for_an_executor_that_their_neighbour_blocks(rig):
    rig.worker(concurrency=1)
    rig.worker(concurrency=1)
    rig.ledger.open("short")
    long, *short = await rig.enqueue_many("block_the_loop", [{}] + [{"gate": "short"}] * 10)
    for run_id in short:
        assert await rig.story(run_id) == ONE_CLEAN_ATTEMPT
    assert (await rig.run(long)).status == "running"
