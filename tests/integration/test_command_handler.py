"""The command handler by itself, with real processes."""

import asyncio
import contextlib
import json
import os
import signal
import subprocess
import sys
import tracemalloc
from collections import defaultdict
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from taskflow.domain.logs import HEAD_SIZE, AttemptLog
from taskflow.domain.settlement import Claim
from taskflow.infrastructure.handlers.command import CommandHandler
from taskflow.infrastructure.process_groups import Reaper
from taskflow.settings import load_settings
from tests.faults.rig import gone
from tests.support.waiting import eventually

SECRET = "hunter2-ünï"


class Attempt:
    revision = 1
    job = SimpleNamespace(name="backup")

    def __init__(self, command, *args, payload="null", overrides=None, queue=None, **config):
        self.config = {"command": command, "args": list(args), **config}
        self.claim = Claim(7, 2, 0, False, 1, "default", payload, overrides)
        self.queue = queue and SimpleNamespace(**{"dir": None, "output": None, **queue})
        self.text = defaultdict(str)
        self.room = asyncio.Event()
        self.room.set()

    def write(self, stream, text, level=None):
        self.text[stream] += text

    async def room_in_log(self):
        await self.room.wait()

    async def printed_pids(self):
        await eventually(lambda: self.text["stdout"].endswith("\n"))
        return [int(pid) for pid in self.text["stdout"].split()]


class Secrets:
    async def reveal(self, names, revision):
        return dict.fromkeys(names, SECRET)


def script(text, *args, **options):
    return Attempt(text, *args, shell=True, **options)


@pytest.fixture(scope="module")
def reaper():
    with contextlib.closing(Reaper(grace=0.3)) as started:
        yield started


@pytest.fixture
def run(reaper):
    return lambda attempt: CommandHandler(Secrets(), reaper)(attempt)


@pytest.fixture
def stdout_of(run):
    async def call(attempt):
        ending = await run(attempt)
        assert (ending.outcome, ending.report.exit_code) == ("succeeded", 0), ending
        return attempt.text["stdout"]

    return call


async def test_arguments_go_as_they_are_and_a_shell_only_when_asked(stdout_of):
    values = ["a b", "; echo no", "$HOME", "*", "", "é"]
    expected = "".join(f"<{value}>" for value in values)
    assert await stdout_of(Attempt("printf", "<%s>", *values)) == expected
    assert await stdout_of(script('printf "<%s>" "$@" | cat', *values)) == expected


@pytest.mark.parametrize(
    ("text", "code", "name", "error"),
    [("exit 3", 3, None, "exited with code 3"), ("kill -9 $$", None, "SIGKILL", "by SIGKILL")],
)
async def test_the_exit_code_or_the_signal_is_reported(run, text, code, name, error):
    ending = await run(attempt := script(f"echo out; echo err >&2; {text}"))
    assert (ending.outcome, ending.report.exit_code, ending.report.signal) == ("failed", code, name)
    assert error in ending.report.error
    assert attempt.text == {"stdout": "out\n", "stderr": "err\n"}


async def test_what_cannot_start_says_why_and_leaks_nothing(run, tmp_path):
    for name, text in {"plain": "", "headless": "echo\n", "crlf": "#!/bin/sh\r\n"}.items():
        (tmp_path / name).write_bytes(text.encode())
        (tmp_path / name).chmod(0o755 if text else 0o644)
    await run(Attempt("true"))
    descriptors = psutil.Process().num_fds()
    for attempt, code, cause in [
        (Attempt("no-such-program"), 127, "command not found: 'no-such-program'"),
        (Attempt("true", env={"PATH": str(tmp_path)}), 127, "command not found"),
        (Attempt("./crlf", dir=str(tmp_path)), 127, "CRLF"),
        (Attempt("./plain", dir=str(tmp_path)), 126, "Permission denied"),
        (Attempt("./headless", dir=str(tmp_path)), 126, "#!/bin/sh"),
        (Attempt("true", dir=f"{tmp_path}/no"), 126, f"cannot enter the directory '{tmp_path}/no'"),
        (Attempt("true", queue={"output": f"{tmp_path}/no/out"}), None, "the queue's output"),
    ]:
        report = (await run(attempt)).report
        assert report.exit_code == code
        assert cause in report.error
    assert psutil.Process().num_fds() == descriptors


async def test_the_program_is_found_in_the_commands_own_path(stdout_of, tmp_path):
    (tmp_path / "hello").write_text("#!/bin/sh\necho hi\n")
    (tmp_path / "hello").chmod(0o755)
    assert await stdout_of(Attempt("hello", env={"PATH": str(tmp_path)})) == "hi\n"


async def test_the_directory_is_the_configs_then_the_queues_then_the_callers(
    stdout_of, tmp_path, monkeypatch
):
    monkeypatch.setenv("HOME", str(tmp_path))
    options = {"dir": "~/own", "queue": {"dir": "~/queue"}, "fallbackDir": "~/caller"}
    for option, name in zip(list(options), ["own", "queue", "caller"], strict=True):
        (tmp_path / name).mkdir()
        assert await stdout_of(Attempt("pwd", "-P", **options)) == f"{tmp_path.resolve() / name}\n"
        del options[option]
    assert await stdout_of(Attempt("pwd", "-P")) == f"{Path.cwd()}\n"


async def test_the_environment_is_allow_listed_and_suits_taskflow_itself(stdout_of, monkeypatch):
    for name in ("TASKFLOW_DATABASE_URL", "PGPASSWORD", "AWS_SECRET_ACCESS_KEY", "LC_TIME"):
        monkeypatch.setenv(name, "C")
    tick = '{"tick":"2030-01-02T03:04:05Z"}'
    text = await stdout_of(Attempt("env", env={"A": "b"}, payload='{"n":1}', overrides=tick))
    seen = dict(line.split("=", 1) for line in text.splitlines())
    assert not {"PGPASSWORD", "AWS_SECRET_ACCESS_KEY"} & seen.keys()
    assert (seen["A"], seen["LC_TIME"], seen["PATH"]) == ("b", "C", os.environ["PATH"])
    own = {name: value for name, value in seen.items() if name.startswith("TASKFLOW_")}
    assert own == {
        "TASKFLOW_RUN_ID": "7",
        "TASKFLOW_JOB": "backup",
        "TASKFLOW_ATTEMPT": "2",
        "TASKFLOW_TICK": "2030-01-02T03:04:05Z",
        "TASKFLOW_PAYLOAD": '{"n":1}',
        "TASKFLOW_PAYLOAD_FILE": seen["TASKFLOW_PAYLOAD_FILE"],
    }
    monkeypatch.delenv("TASKFLOW_DATABASE_URL")
    before = load_settings()
    for name, value in own.items():
        monkeypatch.setenv(name, value)
    assert load_settings() == before


async def test_a_large_payload_comes_in_a_private_file_that_is_removed(stdout_of):
    payload = json.dumps("é" * 300_000, ensure_ascii=False)
    text = 'f=$TASKFLOW_PAYLOAD_FILE; echo "${TASKFLOW_PAYLOAD-unset}" "$f"; ls -l "$f"; cat "$f"'
    first, listing, content = (await stdout_of(script(text, payload=payload))).split("\n")
    variable, path = first.split()
    assert (variable, listing[:10], content) == ("unset", "-rw-------", payload)
    assert not os.access(path, os.F_OK)


async def test_stdin_is_the_configs_or_empty(stdout_of):
    text = "line\n" * 100_000
    assert await stdout_of(Attempt("cat", stdin=text)) == text
    assert await stdout_of(Attempt("true", stdin=text)) == ""
    assert await stdout_of(Attempt("cat")) == ""


async def test_a_secret_is_masked_in_the_log_and_the_file_however_it_is_split(run, tmp_path):
    file = tmp_path / "out"
    file.write_bytes(b"earlier\n")
    byte_by_byte = (
        "import os, time\n"
        "for byte in b'<' + os.environb[b'KEY'] + b'>\\xff':\n"
        "    os.write(1, bytes([byte])); time.sleep(0.002)"
    )
    options = {"env": {"KEY": "${secret:key}"}, "queue": {"output": str(file)}}
    await run(attempt := Attempt(sys.executable, "-c", byte_by_byte, **options))
    assert attempt.text["stdout"][:-1] == "<********>"
    assert file.read_bytes() == b"earlier\n<********>\xff"


async def test_a_dash_is_the_workers_own_output(run, capfd):
    await run(script("echo one; echo two >&2", queue={"output": "-"}))
    assert sorted(capfd.readouterr().out.split()) == ["one", "two"]


async def test_an_output_file_that_fails_midway_is_noted_and_changes_no_outcome(
    stdout_of, tmp_path
):
    (folder := tmp_path / "logs").mkdir()
    attempt = script('rm -r "$1"; echo on', str(folder), queue={"output": f"{folder}/out"})
    assert await stdout_of(attempt) == "on\n"
    assert "cannot append" in attempt.text["system"]


async def test_a_gigabyte_with_no_newline_keeps_head_and_tail_in_flat_memory(run):
    flood = "head -c 500000000 /dev/zero"
    attempt = script(f"printf first; {flood} >&2 & {flood}; wait; echo last; exit 3")
    lines = []
    log = AttemptLog(7, 1, lambda line: lines.append(line.message[:60] + line.message[-4:]))
    attempt.write = log.write
    tracemalloc.start()
    try:
        ending = await run(attempt)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    log.close()
    assert ending.report.exit_code == 3
    assert peak < HEAD_SIZE
    for part in ("first", "characters cut", "last"):
        assert any(part in line for line in lines), part


async def test_a_full_log_holds_the_command_back_and_loses_nothing(run):
    attempt = Attempt("head", "-c", "3000000", "/dev/zero")
    attempt.room.clear()
    task = asyncio.create_task(run(attempt))
    await eventually(lambda: attempt.text["stdout"])
    await run(Attempt("true"))
    assert len(attempt.text["stdout"]) <= 65_536
    attempt.room.set()
    await task
    assert len(attempt.text["stdout"]) == 3_000_000


async def test_a_child_left_holding_stdout_is_ended_after_the_command(stdout_of):
    await gone(int(await stdout_of(script("sleep 600 & echo $!"))))


async def test_a_child_that_left_the_group_hangs_nothing(stdout_of):
    detach = "import subprocess as s; print(s.Popen(['sleep', '600'], start_new_session=True).pid)"
    pid = int(await stdout_of(Attempt(sys.executable, "-c", detach)))
    os.kill(pid, signal.SIGKILL)  # Raises unless it is still there.


async def test_a_stop_is_term_then_kill_for_the_whole_group(run):
    deaf = "trap '' TERM; sleep 600 &"
    attempt = script(f"{deaf} trap 'echo bye >&2' TERM; echo $$ $!; while :; do wait; done")
    task = asyncio.create_task(run(attempt))
    pids = await attempt.printed_pids()
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert attempt.text["stderr"] == "bye\n"
    await gone(*pids)


async def test_the_reaper_finds_a_group_whose_owner_died_before_naming_it():
    owner = (
        "import os, subprocess as s\n"
        "from taskflow.infrastructure.process_groups import Reaper\n"
        "def spawn():\n"
        "    print(s.Popen(['sleep', '600'], process_group=0, stdout=s.DEVNULL).pid, flush=True)\n"
        "    os.kill(os.getpid(), 9)\n"
        "Reaper(0.3).start(spawn)"
    )
    command = [sys.executable, "-c", owner]
    await gone(int(await asyncio.to_thread(_output_of, command)))


def _output_of(command):
    return subprocess.run(command, stdout=subprocess.PIPE, start_new_session=True).stdout
