import json

import pytest

from taskflow.domain.errors import InvalidInput
from taskflow.domain.files.manifest import written
from tests.support.files import TASKQ, read

URL = "https://example.com/"


def read_export(document):
    return read(json.dumps(document).encode())


def read_tasks(*tasks):
    return read_export({"version": 1, "tasks": {"main": tasks}})


def test_channels_become_queues_and_tasks_jobs():
    manifest, _, queues = read_export(TASKQ)
    ping, other, clean = map(written, manifest.jobs)
    assert queues == ["web-hooks", "shell", "idle"]
    assert ping == {
        "name": "ping",
        "handler": "http",
        "queue": "web-hooks",
        "timeoutMs": 5000,
        "retry": {"maxAttempts": 1, "backoff": "fixed", "delayMs": 1500},
        "config": {"url": f"{URL}ping", "method": "PUT", "headers": {"X-Shop": "é"}},
        "payload": {"order": 2**64 + 1},
        "callbacks": {"onSuccess": f"{URL}done", "onDeadLetter": f"{URL}failed"},
        "schedule": {"everyMs": 60_000, "startAt": "2100-01-01T00:00:00Z"},
    }
    assert other == {
        "name": "ping-2",
        "handler": "http",
        "queue": "web-hooks",
        "timeoutMs": 20_000,
        "retry": {"maxAttempts": 4, "backoff": "fixed", "delayMs": 30_000},
        "config": {"url": f"{URL}other", "method": "POST"},
    }
    assert clean["schedule"] == {"everyMs": 3_600_000, "repeat": 3}
    assert clean["config"] == {
        "command": "find",
        "args": ["cache", "-delete"],
        "dir": "/srv",
        "env": {"LANG": "C"},
    }


def test_the_wrapper_makes_no_difference():
    assert read_export({"status": True, "data": TASKQ}) == read_export(TASKQ)
    with pytest.raises(InvalidInput, match="an error from TaskQ"):
        read_export({"status": False, "message": "no"})


def test_every_task_gets_a_name_of_its_own():
    names = ["a", "a", "a-2", "7", "x/y", None, "taskflow:z", "é\n"]
    jobs = read_tasks(*({"name": name, "url": URL} for name in names)).manifest.jobs
    assert [job.name for job in jobs] == [
        *("a", "a-3", "a-2", "task-7", "x-y", "task-main", "task-taskflow:z", "é")
    ]


def test_a_task_with_only_a_start_time_ticks_once():
    task = {"name": "a", "url": URL, "headers": None, "options": {"startAt": 4102444800}}
    (job,) = read_tasks(task).manifest.jobs
    assert written(job.schedule) == {"startAt": "2100-01-01T00:00:00Z"}


def test_what_does_not_carry_over_is_noted():
    task = {"name": "a", "url": URL, "method": "GET", "data": {"q": 1}, "options": {"tint": 1}}
    assert [note.message for note in read_tasks(task).notes] == [
        "not carried over: options.tint",
        "has no start time or interval, so it runs when you enqueue it",
        "its data is not sent, since the method has no body",
    ]


@pytest.mark.parametrize(
    ("task", "field"),
    [
        ({}, "url"),
        ({"type": "command"}, "command"),
        ({"type": "ftp"}, "type"),
        ({"url": URL, "options": {"retry": -1}}, "options.retry"),
        ({"url": URL, "options": {"startAt": 4102444800000}}, "options.startAt"),
    ],
)
def test_an_error_names_the_task_and_its_field(task, field):
    with pytest.raises(InvalidInput) as refusal:
        read_tasks({"url": URL}, task)
    assert refusal.value.field == f"tasks.main[1].{field}"
