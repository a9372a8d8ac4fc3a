import secrets
import socket
from datetime import UTC, datetime

import pytest

from taskflow import (
    Client,
    Conflict,
    Forbidden,
    InvalidInput,
    NotFound,
    Unauthenticated,
    Unavailable,
)
from tests.support.rest import PASSWORD
from tests.support.waiting import PATIENCE


def new_job(client, handler, **fields):
    name = f"{secrets.token_hex(4)} 100%?"
    return client.jobs.create({"name": name, "handler": handler, **fields}).name


def test_it_defines_enqueues_and_waits(client):
    job = new_job(client, "echo", payload="the default")
    assert client.jobs.update(job, {"priority": 3}).priority == client.jobs.get(job).priority == 3
    runs = client.jobs.enqueue(job), client.jobs.enqueue(job, 2**53 + 1, timeout="1m")
    results = [bytes(client.runs.wait(run.id, PATIENCE).result) for run in runs]
    assert results == [b'"the default"', b"9007199254740993"]
    assert client.runs.get(runs[1].id).overrides.timeout_ms == 60_000
    assert client.analytics(job=job).counts["succeeded"] == 2
    assert [worker.status for worker in client.workers.list()] == ["online"]
    client.jobs.remove(job)
    assert list(client.jobs.list(q=job)) == []


def test_a_list_goes_on_past_a_page(client):
    job = new_job(client, "noop")
    ids = client.jobs.enqueue_many(job, range(1100), run_at=datetime(2100, 1, 1, tzinfo=UTC))
    listed = client.runs.list(job=job, since=datetime(2020, 1, 1, tzinfo=UTC))
    assert [run.id for run in listed] == ids[::-1]
    assert len(list(client.runs.list(job=job, limit=1001))) == 1001
    with pytest.raises(TimeoutError, match="still delayed"):
        client.runs.wait(ids[0], "10ms")


def test_a_log_is_followed_until_the_run_ends(client, tmp_path):
    run = client.jobs.enqueue("wait_for", {"file": tmp_path / "go"})
    lines = client.runs.logs(run.id, follow=True)
    assert next(lines).message == "waiting"
    (tmp_path / "go").touch()
    assert list(lines) == []
    assert client.runs.get(run.id).status == "succeeded"


def test_it_handles_dead_letters(client):
    job = new_job(client, "fail")
    run = client.jobs.enqueue(job, max_attempts=1).id
    client.runs.wait(run, PATIENCE)
    assert [letter.id for letter in client.dlq.list(job=job)] == [run]
    client.runs.retry(run, {"message": "again"})
    assert client.runs.wait(run, PATIENCE).error == "again"
    with pytest.raises(InvalidInput):
        client.dlq.purge()
    assert client.dlq.purge(job=job) == 1


def test_errors_arrive_as_the_server_met_them(client):
    job = new_job(client, "noop")
    with pytest.raises(InvalidInput) as refusal:
        client.jobs.update(job, {"retry": {"factor": 0}})
    assert refusal.value.field == "retry.factor"
    with pytest.raises(InvalidInput, match=r"^runs\[1\]\.payload: is nan"):
        client.jobs.enqueue_many(job, [1, float("nan")])
    with pytest.raises(Conflict):
        client.jobs.create({"name": job, "handler": "noop"})
    with pytest.raises(NotFound):
        client.runs.cancel("999999999")

    email = client.users.create(f"{secrets.token_hex(4)}@example.com", PASSWORD).email
    with Client(client.url) as stranger:
        with pytest.raises(Unauthenticated):
            stranger.me()
        stranger.login(email, PASSWORD)
        with pytest.raises(Forbidden, match="operator role"):
            stranger.jobs.enqueue(job)


def test_it_takes_its_server_from_the_environment(deployment, client, monkeypatch):
    monkeypatch.setenv("TASKFLOW_URL", client.url + "/")
    as_read_from_a_file = deployment.cli("token").stdout
    with Client(token=as_read_from_a_file) as remote:
        assert remote.me().role == "admin"


def test_an_absent_server_is_named():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{reserved.getsockname()[1]}"
        with Client(url, "token") as client, pytest.raises(Unavailable, match=url):
            client.me()
