"""Python jobs, enqueued through the SDK and run by a real worker."""

import asyncio
import secrets
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from uuid import uuid4

import psutil
import pytest

from taskflow import App, InvalidInput, NotFound, RunFailed, Unavailable
from tests.support.sample_app import Order
from tests.support.waiting import PATIENCE, eventually

either_kind = pytest.mark.parametrize("kind", ["async", "plain"])


@pytest.fixture
async def jobs(jobs):
    async with jobs.app:
        yield jobs


async def messages(run):
    return [line.message for line in (await run.info()).logs]


@either_kind
async def test_arguments_and_results_keep_their_types(jobs, kind):
    order = Order(uuid4(), datetime.now(UTC), Decimal("0.10"), Path("a/b.pdf"), {"größe"})
    run = await jobs.double[kind].enqueue(order)
    assert await run.result(PATIENCE) == replace(order, total=Decimal("0.20"))


async def test_a_handler_may_take_anything(jobs):
    run = await jobs.anything.enqueue({"a": None}, more=2**70 + 1)
    assert await run.result(PATIENCE) == [{"a": None}, {"more": 2**70 + 1}]


async def test_many_runs_answer_in_order(jobs):
    runs = await jobs.add.enqueue_many({"a": 2**53, "b": n} for n in range(300))
    results = await asyncio.gather(*(run.result(PATIENCE) for run in runs))
    assert results == [2**53 + n for n in range(300)]
    assert await jobs.app.run(runs[1].id).result() == 2**53 + 1
    assert await jobs.add.enqueue_many([]) == []
    with pytest.raises(NotFound):
        await jobs.app.run("999999999").result()


@either_kind
async def test_a_handler_knows_its_run(jobs, kind):
    run = await jobs.introduce[kind].enqueue()
    assert await run.result(PATIENCE) == [run.id, f"{kind}_introduce", "mail", 1]


async def test_a_handler_can_enqueue(jobs):
    assert await (await jobs.delegate.enqueue(4)).result(PATIENCE) == 5


@either_kind
async def test_what_a_handler_prints_or_logs_lands_in_its_own_run_only(jobs, kind, deployment):
    words = [secrets.token_hex() for _ in range(2)]
    runs = await jobs.chatter[kind].enqueue_many({"word": word} for word in words)
    for run, word in zip(runs, words, strict=True):
        await run.result(PATIENCE)
        assert [(line.stream, line.level, line.message) for line in (await run.info()).logs] == [
            ("stdout", None, f"out {word}"),
            ("stderr", None, f"err {word}"),
            ("log", "warning", f"logged {word}"),
            ("log", "info", "from a thread"),
        ]
        assert word not in deployment.processes[0].output


@either_kind
async def test_unstorable_output_is_repaired(jobs, kind):
    good, bad = await jobs.garble[kind].enqueue_many([{"fail": False}, {"fail": True}])
    assert await good.result(PATIENCE) == "a\ufffdb\ufffd"
    with pytest.raises(RunFailed, match="a\ufffdb\ufffd"):
        await bad.result(PATIENCE)
    assert await messages(good) == ["a\ufffdb\ufffd"]


@either_kind
async def test_a_permanent_error_is_not_retried_and_shows_the_users_code(jobs, kind):
    run = await jobs.garble[kind].enqueue(fail=True)
    with pytest.raises(RunFailed, match="dead-lettered: PermanentError"):
        await run.result(PATIENCE)
    [attempt] = (await run.info()).attempts
    assert "sample_app.py" in attempt.traceback.splitlines()[1]


@either_kind
async def test_failures_are_retried_after_growing_waits(jobs, kind):
    run = await jobs.flaky[kind].enqueue(failures=2)
    assert await run.result(PATIENCE) == 3
    first, second, third = (await run.info()).attempts
    assert first.error == "ConnectionError: down on attempt 1"
    assert second.started_at - first.started_at >= timedelta(milliseconds=100)
    assert third.started_at - second.started_at >= timedelta(milliseconds=300)


async def test_a_dead_letter_can_be_retried_with_its_history(jobs):
    run = await jobs.flaky["async"].with_options(max_attempts=1).enqueue(failures=1)
    with pytest.raises(RunFailed) as failure:
        await run.result(PATIENCE)
    assert (failure.value.run_id, failure.value.status) == (run.id, "dead_lettered")
    await run.retry()
    assert await run.result(PATIENCE) == 2
    assert [attempt.outcome for attempt in (await run.info()).attempts] == ["failed", "succeeded"]


@either_kind
async def test_a_timeout_really_stops_the_code(jobs, kind):
    run = await jobs.forever[kind].with_options(timeout="1s").enqueue()
    with pytest.raises(RunFailed, match="timed out after 1s"):
        await run.result(PATIENCE)
    pid, last = await messages(run)
    assert last == "cleaned up"
    await eventually(lambda: psutil.pid_exists(int(pid)) == (kind == "async"))


@either_kind
async def test_a_cancel_stops_running_code(jobs, kind):
    run = await jobs.forever[kind].enqueue()
    await eventually(lambda: messages(run))
    await run.cancel()
    with pytest.raises(RunFailed, match="was cancelled"):
        await run.result(PATIENCE)
    assert (await messages(run))[-1] == "cleaned up"


async def test_a_handler_that_is_stopped_in_the_middle_of_a_write_keeps_its_last_words(jobs):
    run = await jobs.babble.enqueue()
    await eventually(lambda: messages(run))
    await run.cancel()
    with pytest.raises(RunFailed, match="was cancelled"):
        await run.result(PATIENCE)
    assert (await messages(run))[-1].lstrip("x") == "cleaned up"


async def test_a_delayed_run_starts_no_earlier_than_asked(jobs):
    soon = datetime.now(UTC) + timedelta(milliseconds=300)
    for options in ({"run_at": soon}, {"delay": "300ms"}):
        run = await jobs.add.with_options(**options).enqueue(1)
        await run.result(PATIENCE)
        info = await run.info()
        due = options.get("run_at", info.created_at + timedelta(milliseconds=300))
        assert info.started_at >= due


async def test_a_wait_can_end_while_the_run_stays(jobs):
    run = await jobs.add.with_options(delay="1h").enqueue(1)
    with pytest.raises(TimeoutError, match="still delayed"):
        await run.result(timeout=0.01)
    waiting = asyncio.create_task(run.result())
    await asyncio.sleep(0)
    await jobs.app.__aexit__()
    with pytest.raises(Unavailable, match="closed"):
        await waiting
    cancelled = await run.cancel()
    assert (cancelled.status, cancelled.attempts) == ("cancelled", [])


async def test_a_paused_job_runs_nothing_until_it_is_resumed(jobs, client):
    client.jobs.pause("anything")
    try:
        run = await jobs.anything.enqueue()
        await (await jobs.add.enqueue(1)).result(PATIENCE)
        assert (await run.info()).status == "waiting"
    finally:
        client.jobs.resume("anything")
    assert await run.result(PATIENCE) == [None, {}]


async def test_an_idempotency_key_is_shared_with_the_rest_api(jobs, client):
    key = f'größe "{secrets.token_hex()}"'
    keyed = jobs.add.with_options(idempotency_key=key)
    run = await keyed.enqueue(a=1)
    assert (await keyed.enqueue(1)).id == run.id
    assert client.jobs.enqueue("add", {"a": 1}, idempotency_key=key).id == run.id
    with pytest.raises(InvalidInput, match="different request"):
        await keyed.enqueue(a=2)


async def test_a_payload_that_does_not_fit_the_function_is_dead_lettered_at_once(jobs, client):
    run = jobs.app.run(client.jobs.enqueue("add", {"a": "one"}).id)
    with pytest.raises(RunFailed, match=r"payload\.a: expected `int`"):
        await run.result(PATIENCE)
    assert (await run.info()).attempt == 1


async def test_a_later_worker_takes_its_queues_by_priority(fleet):
    async with App(fleet.settings) as app:

        @app.job
        async def add(a: int) -> int: ...

        elsewhere = await add.with_options(queue="other", priority=100).enqueue(0)
        runs = {p: await add.with_options(priority=p).enqueue(p) for p in (0, -100, 100, 5)}
        # Starting the worker blocks this loop, which would leave the last of them unpublished.
        await app.close()
        fleet.worker(app="tests.support.sample_app:app", queues="default", concurrency=1)
        assert [await run.result(PATIENCE) for run in runs.values()] == [1, -99, 101, 6]
        started = {p: (await run.info()).started_at for p, run in runs.items()}
        assert sorted(started, key=started.get) == [100, 5, 0, -100]
        assert (await elsewhere.info()).status == "queued"
