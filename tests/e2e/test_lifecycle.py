"""`taskflow start` and the commands around it, as a person at a shell meets them."""

import json
import os
import re
import shlex
import shutil
import signal
import socket
import tempfile
from pathlib import Path

import httpx
import pytest

from taskflow import Client, Unauthenticated
from taskflow.infrastructure.embedded.leftovers import is_alive
from taskflow.settings import Settings
from tests.support.databases import query
from tests.support.fleet import Fleet
from tests.support.rest import PASSWORD
from tests.support.waiting import PATIENCE, until

SAMPLE = "tests.support.sample_app:app"
JOBS = """
from taskflow import App

app = App()

@app.job
def version() -> int:
    return {}
"""


@pytest.fixture
def embedded(servers, tmp_path):
    """A home with no URLs set. Under root, the servers' account has to be able to reach it."""
    folder = Path(tempfile.mkdtemp())
    folder.chmod(0o755)
    with Fleet(Settings(home=folder / "home", port=0), tmp_path) as fleet:
        yield fleet
        fleet.cli("stop")
    shutil.rmtree(folder)


def survivors(processes):
    return list(filter(is_alive, processes))


def refusal(finished):
    [line] = finished.stderr.splitlines()
    assert finished.returncode != 0
    return line


def start_waiting_run(client, file):
    run = client.jobs.enqueue("wait_for", {"file": file}).id
    until(lambda: client.runs.get(run).logs)
    return run


def test_a_first_start_guides_the_user_and_a_restart_keeps_everything(embedded, tmp_path):
    server = embedded.server("--app", SAMPLE)
    assert server.url.startswith("http://127.0.0.1:")
    suggested = shlex.split(server.wait_for_output(r"Try: +(.*)\n")[1])
    assert embedded.cli(*suggested[1:]).stdout == "2\n"
    assert "already running" in refusal(embedded.cli("start"))

    admin = {"email": "ada@example.com", "password": PASSWORD}
    admin["setupToken"] = server.wait_for_output(r"Setup token: +(\S+)\n")[1]
    answer = httpx.post(f"{server.url}/api/v1/auth/register", json=admin, trust_env=False)

    client = embedded.client()
    run = start_waiting_run(client, tmp_path / "go")
    family = server.family()
    os.killpg(server.pid, signal.SIGINT)  # Ctrl-C reaches the whole group.
    until(lambda: next(client.workers.list()).status == "draining")
    (tmp_path / "go").touch()
    assert server.popen.wait(PATIENCE) == 0
    until(lambda: not survivors(family))

    server = embedded.server("--no-worker")
    assert "Setup token" not in server.output
    with Client(server.url, answer.json()["token"]) as ada:
        assert [attempt.outcome for attempt in ada.runs.get(run).attempts] == ["succeeded"]
        assert [worker.status for worker in ada.workers.list()] == ["stopped"]
    family = server.family()
    assert embedded.cli("stop").stderr == "Stopped.\n"
    assert server.popen.wait(PATIENCE) == 0
    assert not survivors(family)
    assert "Nothing is running" in embedded.cli("stop").stderr


def test_after_a_kill_the_next_start_or_stop_recovers_by_itself(embedded, tmp_path):
    first = embedded.server("--app", SAMPLE, lease="2s")
    run = start_waiting_run(embedded.client(), tmp_path / "go")
    family = first.family()
    first.popen.kill()
    first.popen.wait()

    second = embedded.server("--app", SAMPLE)
    until(lambda: not survivors(family))
    (tmp_path / "go").touch()
    assert embedded.client().runs.wait(run, PATIENCE).status == "succeeded"
    setup_tokens = {one.wait_for_output(r"Setup token: +(\S+)\n")[1] for one in (first, second)}
    assert len(setup_tokens) == 1

    family = second.family()
    second.popen.kill()
    second.popen.wait()
    assert embedded.cli("stop").stderr == "Stopped.\n"
    until(lambda: not survivors(family))


def test_a_taken_port_gets_one_line(fleet):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        line = refusal(fleet.cli("start", "--port", str(port)))
    assert re.search(f"port {port} is taken.*--port", line)


def test_a_bad_setting_or_an_absent_server_gets_one_line(fleet, tmp_path):
    assert "--concurrency: expected `int`" in refusal(fleet.cli("start", "--concurrency", "many"))
    assert "run `taskflow start`" in refusal(fleet.cli("token"))
    absent = f"postgres://ada:hunter2@/app?host={tmp_path}"
    line = refusal(fleet.cli("start", database_url=absent))
    assert "is unavailable" in line
    assert "hunter2" not in line


@pytest.mark.parametrize(
    ("app", "message"),
    [
        ("absent:app", "there is no module 'absent'"),
        ("./jobs.py:other", "jobs has no App named 'other'"),
        ("broken:app", r'broken\.py", line 1.*No module named .missing_library'),
    ],
)
def test_a_bad_app_stops_the_start_and_says_why(fleet, tmp_path, app, message):
    (tmp_path / "jobs.py").write_text(JOBS.format(1))
    (tmp_path / "broken.py").write_text("import missing_library")
    finished = fleet.cli("start", "--app", app)
    assert (finished.returncode, finished.stdout) == (1, "")
    assert re.search(message, finished.stderr, re.DOTALL)


def test_reload_picks_up_new_code_and_outlasts_a_typo(fleet, tmp_path):
    source = tmp_path / "jobs.py"
    source.write_text(JOBS.format(1))
    server = fleet.server("--app", "jobs:app", "--reload")
    client = fleet.client()

    def version():
        return int(bytes(client.runs.wait(client.jobs.enqueue("version").id, PATIENCE).result))

    assert version() == 1
    source.write_text(JOBS.format("("))
    server.wait_for_output("SyntaxError")
    source.write_text(JOBS.format(2))
    until(lambda: version() == 2)


def test_migrate_sets_up_an_empty_database_once(fleet):
    query(fleet.settings.database_url, "DROP SCHEMA taskflow CASCADE")
    assert fleet.cli("migrate").stderr == "Migrated the database.\n"
    assert fleet.cli("migrate").stderr == "The database is up to date.\n"


def test_the_users_command_makes_an_admin_and_lets_them_back_in(deployment, client):
    email = "grace@example.com"
    deployment.cli("users", "create", email, "--role", "admin", stdin=f"{PASSWORD}\n")
    listed = json.loads(deployment.cli("users", "list", "--json").stdout)
    assert {user["email"]: user["role"] for user in listed}[email] == "admin"
    with Client(client.url) as grace:
        grace.login(email, PASSWORD)
        assert "password: " in refusal(deployment.cli("users", "reset-password", email, stdin="a"))
        deployment.cli("users", "reset-password", email, stdin="a new password\r\n")
        with pytest.raises(Unauthenticated):
            grace.me()
        assert grace.login(email, "a new password").user.role == "admin"


def test_a_payload_that_is_not_json_gets_one_line(deployment):
    for payload in ("{name: Ada}", b'"\xff"'):
        assert "payload" in refusal(deployment.cli("enqueue", "add", "--payload", payload))


def test_logs_are_json_and_hold_no_payload_or_credential(fleet):
    server = fleet.server("--no-worker", log_level="debug")
    worker = fleet.worker("--app", SAMPLE, log_level="debug")
    client = fleet.client()
    client.users.create("ada@example.com", PASSWORD, "operator")
    token = client.login("ada@example.com", PASSWORD).token
    failing = client.jobs.create({"name": "failing", "handler": "fail"}).name
    for job, field in ((failing, "message"), ("plain_chatter", "word"), ("add", "private-word")):
        run = client.jobs.enqueue(job, {field: "private-word"}, max_attempts=1)
        client.runs.wait(run.id, PATIENCE)
    unhandled = "SELECT FROM taskflow.finished_runs WHERE unhandled"
    until(lambda: not query(fleet.settings.database_url, unhandled))
    assert (worker.stop(), server.stop()) == (0, 0)

    output = worker.output + server.output
    lines = [line for line in output.splitlines() if not line.startswith(("TaskFlow is", "  "))]
    entries = [json.loads(line) for line in lines]
    assert all({"at", "level", "message"} <= set(entry) for entry in entries)
    assert any("dead" in entry["message"] for entry in entries)
    for secret in ("private-word", PASSWORD, token, fleet.settings.database_url):
        assert secret not in output
