"""Processes that outlast the command that started them."""

import configparser
import re

import psutil
import pytest

from tests.support.shell import Shell
from tests.support.waiting import PATIENCE


@pytest.fixture
def detaching(fleet):
    yield fleet
    fleet.cli("worker", "stop")
    fleet.cli("stop")


def test_detached_processes_are_ready_on_return_and_can_be_stopped(detaching):
    started = detaching.cli("start", "--detach", "--no-worker")
    assert "listening on http://127.0.0.1:" in started.stdout
    taskflow = Shell(detaching.settings.home)
    assert "No worker is online" in taskflow("status").stderr

    worker = detaching.cli("worker", "--detach", "--allow-commands")
    process = psutil.Process(int(re.search(r"as process (\d+)", worker.stderr)[1]))
    assert [(w["pid"], w["status"]) for w in taskflow.json("workers list")] == [
        (process.pid, "online")
    ]
    assert taskflow("run --wait -- echo hello").stdout == "hello\n"

    following = detaching.spawn("worker", "logs", "--follow")
    assert taskflow("worker stop").stderr == "Stopped 1 worker.\n"
    assert following.popen.wait(PATIENCE) == 0
    assert taskflow("stop").stderr == "Stopped.\n"
    taskflow("status", code=5)
    assert (detaching.settings.home / "server.log").stat().st_mode & 0o777 == 0o600


def test_a_detached_start_that_fails_gives_its_error(detaching):
    finished = detaching.cli("worker", "--detach", "--app", "absent:app")
    assert (finished.returncode, finished.stdout) == (1, "")
    assert "there is no module 'absent'" in finished.stderr


def test_units_keep_the_settings_and_show_no_password(tmp_path, monkeypatch):
    folder = tmp_path / "100% mine"
    folder.mkdir()
    monkeypatch.chdir(folder)
    taskflow = Shell(tmp_path / "home")
    taskflow.environment["TASKFLOW_DATABASE_URL"] = 'postgres://ada:hunter"2@db/app'
    line = f"worker install-units --unit-dir {tmp_path}/units --queues a,b --allow-commands"

    printed = taskflow(f"{line} --print").stdout
    assert "hunter" not in printed
    assert list(tmp_path.iterdir()) == [folder]

    assert "enable --now taskflow-worker.service" in taskflow(line).stderr
    text = (tmp_path / "units" / "taskflow-worker.service").read_text()
    assert text in printed
    unit = configparser.ConfigParser()
    unit.read_string(text)
    assert unit["Service"]["WorkingDirectory"] == str(folder)
    environment = tmp_path / "home" / "systemd.env"
    assert unit["Service"]["EnvironmentFile"] == str(environment)
    assert environment.stat().st_mode & 0o777 == 0o600
    assert {
        'TASKFLOW_DATABASE_URL="postgres://ada:hunter\\"2@db/app"',
        'TASKFLOW_QUEUES="a,b"',
        'TASKFLOW_ALLOW_COMMANDS="True"',
    } < set(environment.read_text().splitlines())
