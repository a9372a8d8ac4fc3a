"""Progress, snoozing, retry times, cancellation and hooks, wherever a handler runs."""

import os
import pty
import subprocess
from collections import defaultdict
from datetime import timedelta

import pytest

from taskflow.domain.events import RunProgressed
from taskflow.domain.progress import Progress
from tests.support.databases import query
from tests.support.fleet import TASKFLOW
from tests.support.steering_app import MODES
from tests.support.waiting import PATIENCE, until

APP = "tests.support.steering_app:app"
HALF = Progress(50_000, 100_000, "row 50000\ufffd")


@pytest.fixture(scope="module")
def steered(new_fleet):
    with new_fleet() as started:
        started.server("--app", APP, "--allow-commands")
        yield started


@pytest.fixture
def client(steered):
    return steered.client()


in_every_mode = pytest.mark.parametrize("mode", MODES)


def once(client, run, condition):
    return until(lambda: found if condition(found := client.runs.get(run.id)) else None)


def finished(client, run):
    client.runs.wait(run.id, PATIENCE)
    return client.runs.get(run.id)


def story(run):
    return [attempt.outcome for attempt in run.attempts], run.status


def messages(run):
    return [line.message for line in run.logs]


@in_every_mode
def test_the_last_of_a_burst_of_progress_is_shown_and_announced(client, steered, mode):
    job = f"{mode}_count"
    client.jobs.pause(job)
    run = client.jobs.enqueue(job, {"gate": job})
    with client.events(f"run:{run.id}") as events:
        client.jobs.resume(job)
        reports = (event.progress for event in events if isinstance(event, RunProgressed))
        assert HALF in reports
    assert client.runs.get(run.id).progress == HALF
    assert [listed.progress for listed in client.runs.list(job=job)] == [HALF]
    (steered.folder / job).touch()
    assert finished(client, run).progress is None


def test_a_command_reports_progress_and_the_terminal_shows_it(client, steered):
    script = "echo '::progress 3/4 packing'; until [ -e packed ]; do sleep 0.02; done"
    ours, theirs = pty.openpty()
    command = [TASKFLOW, "run", "--wait", "--", "sh", "-c", script]
    with subprocess.Popen(
        command, env=steered.environment(), cwd=steered.folder, stdout=theirs, stderr=theirs
    ) as waiting:
        try:
            shown = b""
            while b"75% (3 of 4) packing" not in shown:
                shown += os.read(ours, 1000)
            [run] = client.runs.list(status="running", limit=1)
            assert "75% (3 of 4) packing" in steered.cli("runs", "show", run.id).stdout
        finally:
            (steered.folder / "packed").touch()
    os.close(ours)
    os.close(theirs)
    assert waiting.returncode == 0


@in_every_mode
def test_a_snooze_spends_no_attempt_and_is_no_error(client, steered, mode):
    run = client.jobs.enqueue(f"{mode}_snooze")
    run = once(client, run, lambda run: run.attempt == 3 and run.status != "running")
    assert story(run) == (["snoozed"] * 3, "delayed")
    assert (run.error, messages(run)) == (None, ["0 spent"] * 3)
    assert run.run_at - run.attempts[-1].finished_at > timedelta(minutes=59)
    retried = "SELECT FROM taskflow.counter_deltas WHERE counter = 'retried' AND job_id = $1"
    assert not query(steered.settings.database_url, retried, int(run.job_id))
    assert client.runs.cancel(run.id).status == "cancelled"


@in_every_mode
def test_a_handler_chooses_the_time_of_its_retry(client, mode):
    run = client.jobs.enqueue(f"{mode}_retry_later", {"gate": "2h"})
    run = once(client, run, lambda run: run.status == "retrying")
    assert (run.run_at - run.attempts[0].finished_at) // timedelta(minutes=1) in (119, 120)
    assert run.error == "RetryAfter: rate limited"
    # The hook swallowed it, which changes nothing.
    assert messages(run) == ["reported rate limited"]

    spent = finished(client, client.jobs.enqueue(f"{mode}_retry_later", {"gate": "0"}))
    assert story(spent) == (["failed", "failed"], "dead_lettered")


@in_every_mode
def test_a_handler_that_looks_winds_up_by_itself(client, mode):
    for _ in range(2):  # The second finds the same child process, which must not still be warned.
        run = client.jobs.enqueue(f"{mode}_wind_up")
        once(client, run, lambda run: run.progress)
        client.runs.cancel(run.id)
        run = finished(client, run)
        assert story(run) == (["cancelled"], "cancelled")
        assert messages(run) == ["wound up with plain"]


def test_a_handler_that_looks_and_goes_on_is_stopped_by_force(client):
    modes = [mode for mode in MODES if mode != "thread"]
    runs = [client.jobs.enqueue(f"{mode}_look_and_go_on", timeout="1s") for mode in modes]
    for run in runs:
        assert story(finished(client, run)) == (["timed_out"], "dead_lettered")


def test_every_process_starts_up_and_shuts_down_once(fleet):
    server = fleet.server("--app", APP, drain_time=0)
    client = fleet.client()
    runs = [client.jobs.enqueue(f"{mode}_wind_up", max_attempts=2) for mode in MODES]
    for run in runs:
        once(client, run, lambda run: run.progress)
    assert server.stop() == 0

    url = fleet.settings.database_url
    assert [row[0] for row in query(url, "SELECT outcome FROM taskflow.attempts")] == [
        "interrupted"
    ] * 4
    assert len(query(url, "SELECT FROM taskflow.run_logs WHERE message LIKE 'wound up%'")) == 4
    events = defaultdict(list)
    for line in (fleet.folder / "hooks.ledger").read_text().splitlines():
        pid, _, event = line.partition(" ")
        events[pid].append(event)
    assert [*events.values()] == [["open plain", "open async", "close async", "close plain"]] * 3
    assert "hook close_badly failed: OSError: already closed" in server.output


def test_a_failing_start_up_hook_is_named(fleet):
    cause = "the start-up hook open_plain failed: ConnectionError: the warehouse is down"
    fleet.server("--app", APP)
    (fleet.folder / "broken").touch()
    client = fleet.client()
    assert cause in finished(client, client.jobs.enqueue("child_snooze")).error
    refused = fleet.cli("worker", "--app", APP)
    assert refused.returncode != 0
    assert cause in refused.stderr
