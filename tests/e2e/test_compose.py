"""compose.yaml's own commands, variables and health checks, as processes on loopback ports."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import asyncpg
import pytest
import redis
import yaml

from taskflow import Client
from taskflow.infrastructure.embedded.binaries import find_redis
from taskflow.infrastructure.instances import local_server
from tests.support.daemons import Daemons, free_ports
from tests.support.databases import query
from tests.support.fleet import ROOT, Fleet, Process
from tests.support.waiting import PATIENCE, until

COMPOSE = (ROOT / "compose.yaml").read_text()
VARIABLE = re.compile(r"\$\{(\w+):([-?])(.*?)}")


@pytest.fixture
def passwords(tmp_path):
    subprocess.run(["make", "--file", ROOT / "Makefile", ".env"], cwd=tmp_path, check=True)
    assert (tmp_path / ".env").stat().st_mode & 0o777 == 0o600
    return dict(line.split("=") for line in (tmp_path / ".env").read_text().splitlines())


def on_loopback(passwords, ports):
    """The services, with each container's address and port changed for one on this machine."""
    text = re.sub(r"(?<=@)(postgres|redis)(?=:)|0\.0\.0\.0", "127.0.0.1", COMPOSE)
    text = re.sub(rf"\b({'|'.join(ports)})\b", lambda port: ports[port[0]], text)
    text = json.dumps(yaml.safe_load(text)["services"])
    return json.loads(VARIABLE.sub(lambda v: passwords[v[1]] if v[2] == "?" else v[3], text))


def start_postgres(daemons, service, programs, port):
    """As the image's entry point does."""
    given, data = service["environment"], daemons.folder / "data"
    password = daemons.write("password", given["POSTGRES_PASSWORD"])
    account = ["--username", given["POSTGRES_USER"], "--pwfile", password, "--auth=scram-sha-256"]
    daemons.run(programs / "initdb", data, *account, "--encoding=UTF8", "--no-sync")
    create = f"CREATE DATABASE {given['POSTGRES_DB']}\n".encode()
    daemons.run(programs / "postgres", "--single", "-F", "-D", data, "postgres", input=create)
    program, *options = service["command"]
    where = ["-D", data, "-h", "127.0.0.1", "-p", port, "-k", ""]
    daemons.start(programs / program, *where, *options)


def test_every_secret_is_required_and_drawn_and_only_loopback_is_published(passwords):
    variables = VARIABLE.findall(COMPOSE)
    assert {name for name, kind, _ in variables if kind == "?"} == set(passwords)
    assert not [name for name, kind, _ in variables if kind == "-" and name in passwords]
    assert len(set(passwords.values())) == len(passwords)
    for service in on_loopback(passwords, {"3001": "3001"}).values():
        assert all(port.startswith("127.0.0.1:") for port in service.get("ports", ()))
        for volume in service.get("volumes", ()):
            assert not volume.startswith(".") or (ROOT / volume.partition(":")[0]).exists()


def test_the_services_become_healthy_and_run_a_job_with_a_secret(
    passwords, servers, endpoint, tmp_path
):
    ports = dict(zip(("5432", "6379", "3001"), free_ports(3), strict=True))
    services = on_loopback(passwords, ports)
    # Redis will do for Valkey, where the machine has that.
    redis_server = find_redis(print)
    programs = {"valkey-cli": str(redis_server).removesuffix("server") + "cli"}
    path = os.pathsep.join(map(str, [Path(sys.executable).parent, servers.postgres.bin_dir]))

    def environment(name):
        own = {"PATH": path, "TASKFLOW_HOME": str(tmp_path / name)}
        return services[name]["environment"] | own

    def is_healthy(name):
        _, program, *arguments = services[name]["healthcheck"]["test"]
        check = [programs.get(program, program), *arguments]
        return subprocess.run(check, env=environment(name)).returncode == 0

    services["worker"]["environment"]["TASKFLOW_HTTP_ALLOW"] = "127.0.0.1"
    assert not any(map(is_healthy, ("postgres", "redis", "server", "worker")))
    with Daemons() as daemons, Fleet(None, tmp_path) as fleet:
        start_postgres(daemons, services["postgres"], servers.postgres.bin_dir, ports["5432"])
        options = services["redis"]["command"][1:]
        daemons.start(redis_server, *options, "--bind", "127.0.0.1", "--port", ports["6379"])
        until(lambda: is_healthy("postgres") and is_healthy("redis"))
        with pytest.raises(asyncpg.InvalidPasswordError):
            query(f"postgres://taskflow:wrong@127.0.0.1:{ports['5432']}/taskflow", "SELECT")
        with (
            redis.Redis("127.0.0.1", ports["6379"]) as bare,
            pytest.raises(redis.AuthenticationError),
        ):
            bare.ping()

        for name in ("server", "worker"):
            log = tmp_path / f"{name}.log"
            fleet.processes += [
                Process(services[name]["command"], environment(name), tmp_path, log)
            ]
        server, worker = fleet.processes
        server.wait_for_output("listening on")
        worker.wait_for_output("the worker is ready")
        until(lambda: is_healthy("server") and is_healthy("worker"))

        with Client(*local_server(tmp_path / "server")) as client:
            client.secrets.set("TOKEN", "sesame")
            config = {"url": endpoint.url, "headers": {"X-Token": "${secret:TOKEN}"}}
            client.jobs.create({"name": "call", "handler": "http", "config": config})
            client.runs.wait(client.jobs.enqueue("call").id, timeout=PATIENCE)
        assert endpoint.requests[0].headers["x-token"] == "sesame"
        assert [worker.stop(), server.stop()] == [0, 0]
