"""Workflows in tests that have no servers."""

from datetime import date

import pytest

from taskflow import App, InvalidInput, NotFound, RunFailed, Unavailable, Work
from taskflow.testing import FakeContext, capture

app = App()


@app.job(queue="images")
async def resize(photo: int) -> int:
    return photo


async def test_parents_are_read_as_a_worker_gives_them():
    ctx = FakeContext(parents={"fetch": [date(2030, 1, 2)], "resize": [3, OSError("full")]})

    assert await ctx.parents["fetch"].result() == "2030-01-02"
    assert ctx.parents["fetch"].result_sync(date) == date(2030, 1, 2)
    assert [parent.step for parent in ctx.parents] == ["fetch", "resize", "resize"]
    assert [(p.status, p.result, p.error) async for p in ctx.parents["resize"]] == [
        ("succeeded", 3, None),
        ("dead_lettered", None, "OSError: full"),
    ]
    with pytest.raises(InvalidInput, match="several"):
        await ctx.parents.result()
    with pytest.raises(NotFound, match="it has fetch, resize"):
        await ctx.parents["fetc"].result()
    with pytest.raises(RunFailed, match="full"):
        await FakeContext(parents={"a": [OSError("full")]}).parents.result()
    with pytest.raises(TypeError, match="must be a list"):
        FakeContext(parents={"a": "text"})
    assert list(FakeContext().parents) == []


def test_a_workflows_runs_are_captured_with_their_steps():
    flow = app.workflow("album")
    resized = flow.add(resize.batch({"photo": n} for n in range(3)))
    resized.then(Work.step("notify", {"album": 7}), when="finished")
    with capture(app) as enqueued:
        handle = flow.submit_sync(idempotency_key="k")
        with pytest.raises(Unavailable, match="taskflow_stack"):
            handle.result_sync()
        flow.add(resize.with_options(debounce="1s").step(1))
        with pytest.raises(InvalidInput, match="does not apply to a step"):
            flow.submit_sync()

    enqueued.assert_enqueued(resize, times=3, workflow="album", queue="images", idempotency_key="k")
    enqueued.assert_enqueued("notify", {"album": 7}, after=["resize"], when="finished")
    enqueued.assert_not_enqueued(resize, step="notify")
