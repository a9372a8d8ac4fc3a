"""The commands that talk to a server."""

import json
import os
import secrets
import signal
import subprocess
import sys

import pytest

from taskflow.domain.logs import MAX_LINE
from tests.support.rest import PASSWORD
from tests.support.shell import Shell
from tests.support.waiting import PATIENCE, until


@pytest.fixture
def name():
    return f"n{secrets.token_hex(4)}"


def test_wait_keeps_the_streams_apart_and_exits_with_the_commands_code(taskflow):
    finished = taskflow("run --wait --shell -- 'echo out; echo err >&2; exit 7'", code=7)
    assert finished.stdout == "out\n"
    assert finished.stderr.startswith("err\nerror: run ")
    taskflow("run --wait --shell -- 'kill -KILL $$'", code=137)
    taskflow("run --wait --timeout 50ms -- sleep 60", code=124)


@pytest.mark.parametrize("length", [MAX_LINE, 2 * MAX_LINE + 5])
def test_a_long_line_comes_back_whole(taskflow, length):
    text = "x" * length + "\nnext\n"
    assert taskflow("run --wait --input - -- cat", stdin=text).stdout == text


def test_a_local_command_gets_the_callers_directory_and_path(taskflow, tmp_path, name):
    (tmp_path / "sub").mkdir()
    (tmp_path / "own-tool").write_text('#!/bin/sh\necho "$(pwd -P) $A $B"')
    (tmp_path / "own-tool").chmod(0o755)
    taskflow.environment |= {"PATH": f"{tmp_path}:{os.defpath}", "B": "inherited"}
    assert taskflow("run -w -e A=1=2 -e B own-tool").stdout == f"{tmp_path} 1=2 inherited\n"
    taskflow(f"queues create {name} --dir sub")
    assert taskflow(f"run -w -q {name} own-tool").stdout.strip() == f"{tmp_path}/sub"
    assert taskflow(f"run -w -q {name} --dir . own-tool").stdout.strip() == str(tmp_path)


def test_a_key_makes_one_run_and_finds_it(taskflow, name):
    line = f"run --key {name} --at +1h -- echo later"
    run = taskflow(line).stdout.strip()
    assert taskflow(line).stdout.strip() == run
    assert taskflow.json(f"runs show --key {name}")["status"] == "delayed"
    assert "echo later" in taskflow(f"runs list --key {name} --status delayed,queued").stdout
    taskflow(f"wait --key {name} --timeout 10ms", code=124)
    taskflow(f"runs cancel 999999999 {run}", code=3)
    assert "was cancelled" in taskflow(f"wait {run}", code=1).stderr
    taskflow(f"runs retry --key {name}")
    taskflow(f"wait {run}")
    assert taskflow(f"logs --key {name}").stdout == "later\n"
    taskflow(f"logs --key not-{name}", code=3)


def test_each_line_of_stdin_is_one_value_however_the_file_was_saved(taskflow, name):
    taskflow(f"queues create {name} --max-parallel 1 --template 'printf [%s]\\\\n {{}}'")
    saved = "\ufeffa b\r\n\r\n; rm x\r\né".encode()
    assert taskflow(f"run -q {name} --stdin --wait", stdin=saved).stdout == "[a b]\n[; rm x]\n[é]\n"
    assert "line 2" in taskflow(f"run -q {name} --stdin", stdin=b"a\n\xff\n", code=2).stderr
    assert "takes 1, not 2" in taskflow(f"run -q {name} -- a b", code=2).stderr
    assert len(taskflow.json(f"runs list --queue {name}")) == 3


def test_a_queue_is_paused_filled_cleared_and_removed(taskflow, name):
    taskflow(f"queues create {name} --max-parallel 2 --rate 100/s --timeout 5m")
    taskflow(f"queues pause {name}")
    ids = taskflow(f"run -q {name} --stdin -- echo", stdin="x\n" * 1001).stdout.split()
    assert len(set(ids)) == 1001
    queue = taskflow.json(f"queues update {name} --unset max-parallel")
    assert (queue["maxParallel"], queue["rate"]) == (None, {"count": 100, "perMs": 1000})
    assert "1,001 waiting" in taskflow(f"queues show {name}").stdout
    assert name in taskflow("status").stdout
    assert taskflow(f"queues clear {name}").stderr == "Cancelled 1,001 runs.\n"
    taskflow(f"queues resume {name}")
    taskflow(f"wait --queue {name}")
    taskflow(f"queues remove {name}")
    assert name not in [queue["name"] for queue in taskflow.json("queues list")]


def test_options_define_and_change_an_http_job(taskflow, name):
    job = taskflow.json(
        f"jobs create {name} --url http://127.0.0.1/hook --method put --header 'A: b:c' "
        "--header 'Old: 1' --retry-on 409,5xx --max-attempts 8 --rate 5/m --limit-key shop "
        "--key-concurrency 2 --on-cancel http://127.0.0.1/told --payload 9007199254740993"
    )
    assert (job["handler"], job["payload"]) == ("http", 2**53 + 1)
    assert (job["config"]["method"], job["config"]["retryOn"]) == ("PUT", [409, "5xx"])
    assert job["callbacks"] == {"onCancel": "http://127.0.0.1/told"}
    job = taskflow.json(f"jobs update {name} --unset rate --unset header.Old --priority -3")
    assert job["limits"] == {"key": "shop", "keyConcurrency": 2}
    assert job["config"]["headers"] == {"A": "b:c"}
    assert (job["priority"], job["retry"]) == (-3, {"maxAttempts": 8})
    assert "PUT http://127.0.0.1/hook" in taskflow(f"jobs show {name}").stdout
    taskflow(f"jobs remove {name}")
    taskflow(f"jobs show {name}", code=3)


def test_a_job_is_shown_with_its_durations(taskflow, name):
    taskflow(f"jobs create {name} --handler noop")
    assert "Durations" not in taskflow(f"jobs show {name}").stdout
    taskflow(f"enqueue {name} --wait")
    assert "over 1 run\n" in taskflow(f"jobs show {name}").stdout


def test_a_dead_letter_is_listed_replayed_and_purged(taskflow, tmp_path, name):
    taskflow(f"jobs create {name} -- cat report.txt")
    first, second = (taskflow(f"enqueue {name}").stdout.strip() for _ in range(2))
    taskflow(f"wait {first} {second}", code=1)
    assert [run["id"] for run in taskflow.json(f"dlq list --job {name}")] == [second, first]
    (tmp_path / "report.txt").write_text("well\n")
    taskflow(f"dlq retry {first}")
    taskflow(f"wait {first}")
    assert taskflow(f"enqueue {name} --wait").stdout == "well\n"
    taskflow(f"dlq purge {first}", code=3)
    assert taskflow(f"dlq purge --job {name}").stderr == "Purged 1 dead letter.\n"


def test_a_filter_cancels_and_retries_only_what_matches(taskflow, name):
    taskflow(f"jobs create {name} --handler noop")
    taskflow(f"enqueue {name} --wait")
    taskflow(f"jobs pause {name}")
    taskflow(f"enqueue {name}")
    assert taskflow(f"runs cancel --job {name} --since 1h").stderr == "Cancelled 1 run.\n"
    assert taskflow(f"runs retry --job {name} --status cancelled").stderr == "Retrying 1 run.\n"
    taskflow(f"jobs resume {name}")
    taskflow(f"wait --job {name}")


def test_escapes_in_a_log_or_a_title_stay_text(taskflow):
    run = taskflow("run -- echo '\x1b[2Jgone'").stdout.strip()
    taskflow(f"wait {run}")
    for line in (f"logs {run}", f"logs -f --json {run}", f"runs show {run}", "runs list"):
        shown = taskflow(line).stdout
        assert "[2Jgone" in shown
        assert "\x1b" not in shown
    assert taskflow(f"logs --raw {run}").stdout == "\x1b[2Jgone\n"


def test_a_secret_reaches_a_command_and_is_not_shown(taskflow, tmp_path, name):
    taskflow(f"secrets set {name}", stdin="\ufeffopen sesame\r\n")
    taskflow(f"run -w -e 'S=${{secret:{name}}}' --shell -- 'printf %s \"$S\" > seen'")
    assert (tmp_path / "seen").read_text() == "open sesame"
    assert name in taskflow("secrets list").stdout
    taskflow(f"secrets remove {name}")
    assert name not in taskflow("secrets list").stdout


def test_a_default_is_stored_and_removed(taskflow):
    # One that is too long to bear on the other tests of this deployment.
    taskflow("config set max-retry-delay 2h")
    assert taskflow("config get max-retry-delay").stdout == "2h\n"
    assert taskflow.json("config get")["retry"] == {"maxDelayMs": 7_200_000}
    taskflow("config unset max-retry-delay")
    assert taskflow("config get max-retry-delay").stdout == ""
    assert "-100" in taskflow("config set priority -101", code=2).stderr
    assert taskflow("config signing-secret").stdout.startswith("whsec_")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("run", "Give a command"),
        ("run --at tomorrow -- true", "--at: 'tomorrow' is not a time"),
        ("run --timeout soon -- true", "--timeout: 'soon' is not a duration"),
        ("run --stdin", "--shell if each is a command"),
        ("run --stdin --shell -- 'gzip {}'", '"$1"'),
        ("enqueue add --payload @absent.json", "cannot read absent.json"),
        ("jobs create x", "Give one of"),
        ("jobs create x --url http://127.0.0.1 -- true", "Give one of"),
        ("jobs create x --handler noop --method GET", "need --url"),
        ("jobs update add --unset colour", "'colour' is not one of"),
        ("queues update default", "Give an option"),
        ("runs list --status dead", "dead_lettered"),
        ("runs cancel", "--key"),
        ("runs cancel --job '' --status delayed", "--job: is empty"),
        ("dlq purge", "--all"),
        ("config set attemps 3", "max-attempts"),
    ],
)
def test_a_mistake_is_named(taskflow, line, cause):
    assert cause in taskflow(line, code=2).stderr


def test_a_login_serves_only_its_own_url(taskflow, client, tmp_path, name):
    email = client.users.create(f"{name}@example.com", PASSWORD, "admin").email
    remote = Shell(tmp_path / "home")
    remote.environment["TASKFLOW_URL"] = client.url
    assert "taskflow login" in remote("status", code=4).stderr
    remote(f"login --email {email}", stdin="a wrong password", code=4)
    remote(f"login {client.url}/ --email {email}", stdin=f"{PASSWORD}\n")
    [kept] = (tmp_path / "home" / "logins").iterdir()
    assert kept.stat().st_mode & 0o777 == 0o600

    run = json.loads(remote("run --json -- true").stdout)
    assert run["overrides"]["config"] == {"command": "true"}
    remote.environment["TASKFLOW_URL"] = client.url.replace("127.0.0.1", "localhost")
    remote("status", code=4)
    remote(f"logout {client.url}")
    assert not kept.exists()


def test_ctrl_c_leaves_the_run_going_and_says_so(deployment, client, name, request):
    # A shell's background job ignores SIGINT, and the command would inherit that.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    waiting = deployment.spawn("run", "--wait", "--key", name, "--shell", "echo begun; sleep 60")
    waiting.wait_for_output("begun")
    waiting.popen.send_signal(signal.SIGINT)
    assert waiting.popen.wait(PATIENCE) == 130
    [run] = client.runs.list(key=name)
    assert run.status == "running"
    assert f"taskflow runs cancel {run.id}" in waiting.output
    client.runs.cancel(run.id)


def test_a_workers_log_is_read_without_naming_it(taskflow):
    [worker] = taskflow.json("workers list")
    assert "command" in taskflow(f"workers show {worker['id']}").stdout
    taskflow("run --wait -- false", code=1)
    until(lambda: taskflow("worker logs").stdout)
    assert len(taskflow.json(f"worker logs {worker['name']} --lines 1")) == 1


def test_names_are_completed(taskflow, deployment):
    assert "_TASKFLOW_COMPLETE=fish_complete" in taskflow("completion fish").stdout
    asked = {"_TASKFLOW_COMPLETE": "bash_complete", "COMP_WORDS": "taskflow enqueue wait_f"}
    program = "from taskflow.cli.main import main; main(prog_name='taskflow')"
    environment = deployment.environment() | asked | {"COMP_CWORD": "2"}
    offered = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    assert offered == "plain,wait_for\n"


def test_run_loads_no_heavy_library(deployment, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    finished = deployment.cli("run", "--", "true")
    loaded = {line.rpartition("|")[2].strip() for line in finished.stderr.splitlines()}
    assert (finished.returncode, "httpx" in loaded) == (0, True)
    assert not loaded & {"asyncio", "rich", "pygments", "sqlalchemy", "litestar", "yaml", "redis"}
