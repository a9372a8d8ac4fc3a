import asyncio
import socket
import subprocess
import sys

import grpc
import pytest

from tests.support.interfaces import Grpc, Rest, channel_to, token_of
from tests.support.rest import over_the_network


async def test_a_server_runs_a_job_from_grpc_and_ends_its_watches_when_it_stops(fleet):
    server = fleet.server("--grpc-port", "0", "--app", "tests.support.sample_app:app")
    target = server.wait_for_output(r"gRPC: +(\S+)\n")[1]
    async with over_the_network(fleet) as api, channel_to(target) as channel:
        rpc = Grpc(channel, token_of(api))
        added = (await rpc.enqueue("add", payload='{"a": 9007199254740992}'))["id"]
        failed = (await rpc.enqueue(await api.job("fail"), maxAttempts=1))["id"]
        logged = (await rpc.enqueue(await api.job("log"), payload='"hello"'))["id"]
        for run in (added, failed, logged):
            await api.finished(run)
            assert await rpc.get_run(run) == await Rest(api).get_run(run)
        assert (await rpc.get_run(added))["result"] == "9007199254740993"

        watch = await rpc.watch("queue:quiet")
        assert await asyncio.to_thread(server.stop) == 0
        with pytest.raises(grpc.aio.AioRpcError, match="the server is stopping"):
            await watch.read()


def test_a_taken_port_is_refused_even_if_its_owner_would_share_it(fleet):
    with socket.create_server(("127.0.0.1", 0), reuse_port=True) as owner:
        port = owner.getsockname()[1]
        result = fleet.cli("start", "--grpc-port", str(port))
    (line,) = result.stderr.splitlines()
    assert result.returncode != 0
    assert f"port {port} is taken" in line
    assert "--grpc-port" in line


def test_without_the_extra_the_server_loads_and_a_port_says_what_to_install(fleet):
    script = "import sys; sys.modules['grpc'] = None; from taskflow.cli.main import main; main()"
    command = [sys.executable, "-c", script, "start", "--grpc-port", "0"]
    result = subprocess.run(command, env=fleet.environment(), capture_output=True, text=True)
    (line,) = result.stderr.splitlines()
    assert result.returncode != 0
    assert "pip install 'taskflow-jobs[grpc]'" in line
