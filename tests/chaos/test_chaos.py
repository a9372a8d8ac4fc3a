"""Short trials: the product keeps its promise, and the checker notices when it does not."""

import contextlib
import re
import signal
import subprocess
import sys

import psutil
import pytest

from tests.support.fleet import ROOT

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets it adopt orphans"),
    pytest.mark.timeout(300),
]


@contextlib.contextmanager
def chaos(arguments):
    with subprocess.Popen(
        [sys.executable, "-m", "tests.chaos", "--seed", "1", *arguments.split()],
        cwd=ROOT,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as harness:
        try:
            yield harness
        finally:
            harness.terminate()


def verdict(arguments):
    """The exit code, the rules that failed, and all of the output."""
    with chaos(arguments) as harness:
        output = harness.communicate()[0]
    print(output)
    return harness.returncode, re.findall("^FAILED +(.+):", output, re.MULTILINE), output


def test_the_promise_holds_under_faults():
    code, failed, output = verdict("--runs 10000 --faults 12")
    assert (code, failed) == (0, [])
    for job in ("bulk", "plain", "http", "command", "keyed", "paced", "step", "tick_all"):
        assert re.search(rf"jobs .*\d {job}\b", output)


def test_without_fencing_a_late_result_is_caught():
    code, failed, output = verdict("--without fencing --only late-result --runs 1 --faults 2")
    assert code == 1
    assert "every outcome is its attempt's own" in failed, output


def test_without_repair_lost_runs_are_caught():
    """Idle workers look in Postgres by themselves, which would repair the loss as well."""
    without = "--without repair polling --patience 2"
    code, failed, output = verdict(f"{without} --only kill-redis --runs 1 --faults 1")
    assert (code, failed) == (1, ["none lost"])
    assert re.search(r"runs .*\d queued", output)
    assert re.search(r"runs .*\d succeeded", output), "it worked until Redis was killed"


def test_ctrl_c_leaves_nothing_behind():
    with chaos("--only freeze-worker") as harness:
        assert any("freeze-worker" in line for line in harness.stdout)
        started = psutil.Process(harness.pid).children(recursive=True)
        harness.send_signal(signal.SIGINT)
        harness.communicate()
    assert harness.returncode == 130
    assert len(started) > 10
    assert [process for process in started if process.is_running()] == []
