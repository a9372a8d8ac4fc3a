import asyncio
import json
import os

from taskflow.bootstrap.background import background_loops
from taskflow.domain.errors import Unavailable
from taskflow.infrastructure import health_reports
from taskflow.infrastructure.health_reports import HealthFile
from taskflow.infrastructure.instances import Registration
from taskflow.infrastructure.redis.transport import RedisTransport
from taskflow.runtime.loops import STALL_AFTER, Loop, running, stalled_loops
from tests.support.shell import Shell
from tests.support.waiting import eventually


async def age(*loops):
    """As if they had made no progress for a long time."""
    await asyncio.sleep(0)
    for loop in loops:
        loop.last_progress -= 2 * STALL_AFTER


async def test_a_server_is_not_ready_while_a_loop_hangs_or_keeps_failing(api):
    mended = asyncio.Event()

    async def fail():
        if not mended.is_set():
            raise Unavailable("no")

    async def hang():
        await mended.wait()

    loops = [Loop("hangs", hang, 1), Loop("fails", fail, 1), Loop("asked", hang, 600, watched=True)]
    unwatched = [Loop("listens", asyncio.Event().wait, 0), Loop("chore", fail, 600)]
    async with running([*loops, *unwatched]):
        await age(*loops, *unwatched)
        answer = await api.get(f"{api.root}/ready")
        assert answer.status_code == 503
        assert answer.json()["detail"].endswith(": asked, fails, hangs")
        assert (await api.ok("GET", "doctor"))["findings"][0]["check"] == "server"
        mended.set()
        await eventually(lambda: not stalled_loops())
        await api.ok("GET", f"{api.root}/ready")


async def test_a_loop_that_only_lacks_redis_is_not_stalled(tmp_path):
    away = RedisTransport(f"unix://{tmp_path}/none", "x")
    async with running([loop := Loop("repair", away.ping, 1)]):
        await age(loop)
        await eventually(lambda: not loop.is_stalled)
    await away.close()


async def test_every_watched_loop_of_an_idle_installation_makes_progress(services):
    loops = background_loops(services)
    async with running(loops):
        await age(*loops)
        assert {"relay", "scheduler", "recovery"} <= set(stalled_loops())
        await eventually(lambda: not stalled_loops())


def test_worker_health_is_what_the_homes_live_workers_last_reported(tmp_path, monkeypatch):
    shell, report = Shell(tmp_path), HealthFile(tmp_path)
    with Registration(tmp_path, "worker").held():
        assert "not ready" in shell("worker health", code=1).stdout
        report.write([])
        assert shell.json("worker health") == {
            "healthy": True,
            "workers": [{"pid": os.getpid(), "problems": []}],
        }
        report.write(["the app does not load: \x1b[2J"])
        assert r"load: \x1b[2J" in shell("worker health", code=1).stdout
        findings = json.loads(shell("doctor --json", code=1).stdout)["findings"]
        assert "the app does not load" in findings[-1]["message"]
        report.write([])
        monkeypatch.setattr(health_reports, "_STALE_AFTER", -1)
        assert "has not reported" in shell("worker health", code=1).stdout
    assert "No worker runs" in shell("worker health", code=1).stderr


def test_the_worker_inside_a_server_is_healthy(deployment):
    assert "healthy" in Shell(deployment.settings.home)("worker health").stdout
