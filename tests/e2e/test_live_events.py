import asyncio
import subprocess
import sys

import pytest

from taskflow.domain.errors import InvalidInput
from taskflow.domain.events import RunUpdated
from taskflow.infrastructure.instances import local_server
from tests.support.listeners import over_socket_io, over_sse
from tests.support.waiting import eventually


async def test_a_run_is_followed_across_processes(deployment, live_api, tmp_path):
    await live_api.ok("POST", "jobs/wait_for/pause")
    run = await live_api.enqueue("wait_for", payload={"file": str(tmp_path / "go")})
    url, token = local_server(deployment.settings.home)
    async with over_socket_io(url, token, "all", f"run:{run}") as heard:
        await live_api.ok("POST", "jobs/wait_for/resume")
        assert (await heard.first("run.log", runId=run, attempt=1))["line"] == 1
        assert (await live_api.ok("GET", f"runs/{run}/logs"))["items"][0]["message"] == "waiting"
        await heard.first("run.updated", id=run, status="running")
        (tmp_path / "go").touch()
        await heard.first("run.updated", id=run, status="succeeded")
        beat = await heard.first("worker.heartbeat", status="online")
    assert heard.statuses(run)[-2:] == ["running", "succeeded"]
    assert beat["id"] in await live_api.ids("workers")


def test_the_client_yields_typed_events(client):
    job = client.jobs.create({"name": "followed", "handler": "noop"})
    with client.events(f"job:{job.id}") as events:
        run = client.jobs.enqueue("followed")
        assert RunUpdated(run.id, job.id, "default", "succeeded") in events
    with pytest.raises(InvalidInput, match="room: must be all"):
        client.events("job:followed")


async def test_a_stopping_server_ends_its_streams_in_good_order(fleet):
    server = fleet.server("--no-worker")
    url, token = local_server(fleet.settings.home)
    async with over_sse(url, token) as stream, over_socket_io(url, token, "all") as socket:
        assert await asyncio.to_thread(server.stop) == 0
        await eventually(lambda: stream.has_ended and socket.has_ended)
    assert stream.all("closed", status=503, detail="the server is stopping")
    assert "error" not in server.output.lower()


def test_starting_a_server_or_a_worker_does_not_import_socketio():
    modules = "taskflow.cli.processes.server, taskflow.api.rest.app"
    check = f"import sys, {modules}; assert 'socketio' not in sys.modules"
    subprocess.run([sys.executable, "-c", check], check=True)
