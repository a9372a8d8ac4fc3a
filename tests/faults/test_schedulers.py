import os
from datetime import datetime, timedelta

from taskflow.domain.runs import RunFilter
from tests.faults.test_leases import WRONG_CLOCK
from tests.support.fleet import ROOT
from tests.support.ticks import ledger
from tests.support.waiting import eventually

APP = """
from taskflow import App, Context

app = App()

@app.job(every="300ms", repeat=8, overlap="allow", catch_up="all")
def job(ctx: Context):
    return ctx.tick.isoformat()
"""


async def test_schedulers_whose_clocks_are_an_hour_out_make_one_run_a_tick(
    rig, services, tmp_path, monkeypatch
):
    (tmp_path / "ticking.py").write_text(APP)
    workers = []
    for hours in (1, -1):
        site = tmp_path / str(hours)
        site.mkdir()
        (site / "sitecustomize.py").write_text(WRONG_CLOCK.format(hours=hours))
        monkeypatch.setattr("tests.support.fleet.ROOT", f"{site}{os.pathsep}{ROOT}")
        workers.append(rig.fleet.spawn("worker", app="ticking:app", lease=3600))
    for worker in workers:
        worker.wait_for_output("the worker is ready")

    async def has_finished():
        return (await services.schedules.get("job")).status == "finished"

    await eventually(has_finished)
    assert await rig.drained() == {"succeeded": 8}
    runs = [await rig.run(run_id) for run_id in await services.reader.ids(RunFilter(), 0, 99)]
    ticks = [datetime.fromisoformat(bytes(run.result).decode().strip('"')) for run in runs]
    assert ticks == [ticks[0] + n * timedelta(milliseconds=300) for n in range(8)]
    for run, tick in zip(runs, ticks, strict=True):
        assert timedelta() <= run.started_at - tick < timedelta(minutes=5)
    assert await ledger(services) == [("ran", 1)] * 8
