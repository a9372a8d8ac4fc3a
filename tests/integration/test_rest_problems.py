"""Bad input gets a problem document that names the field."""

import pytest

from taskflow import Unavailable

JOB = {"name": "a", "handler": "noop"}
USER = {"email": "ada@example.com", "password": "long enough"}
DEEP = b"[" * 100_000 + b"]" * 100_000
WITH_A_PAYLOAD = [
    ("POST", "jobs/known/runs", b'{"payload": %s}', ""),
    ("POST", "jobs/known/runs/bulk", b'{"runs": [{}, {"payload": %s}]}', "runs[1]."),
    ("POST", "jobs", b'{"name": "a", "handler": "noop", "payload": %s}', ""),
    ("PATCH", "jobs/known", b'{"payload": %s}', ""),
    ("POST", "runs/1/retry", b'{"payload": %s}', ""),
]


@pytest.fixture(autouse=True)
async def _known_job(api):
    await api.job(name="known")


async def test_a_bad_field_is_named(api):
    for method, path, body, field in [
        ("POST", "jobs", {"name": "a"}, "handler"),
        ("POST", "jobs", JOB | {"handler": "nope"}, "handler"),
        ("POST", "jobs", JOB | {"name": "12"}, "name"),
        ("POST", "jobs", JOB | {"name": "a\0"}, "name"),
        ("POST", "jobs", JOB | {"queue": "mail\n"}, "queue"),
        ("POST", "jobs", JOB | {"timeout_ms": 5}, "timeout_ms"),
        ("POST", "jobs", JOB | {"retry": {"maxAttempts": 0}}, "retry.maxAttempts"),
        ("POST", "jobs", [], "body"),
        ("PATCH", "jobs/known", {"retry": {"backoff": "linear"}}, "retry.backoff"),
        ("PATCH", "jobs/known", {"name": None}, "name"),
        ("POST", "jobs/known/runs", {"priority": "5"}, "priority"),
        ("POST", "jobs/known/runs", {"delayMs": 2**70}, "delayMs"),
        ("POST", "jobs/known/runs", {"runAt": "2030-01-01T00:00:00"}, "runAt"),
        ("POST", "jobs/known/runs", {"runAt": "9999-12-31T23:59:59-12:00"}, "runAt"),
        ("POST", "jobs/known/runs", {"runAt": "2030-01-01T00:00:00Z", "delayMs": 1}, "runAt"),
        ("POST", "jobs/known/runs/bulk", {}, "runs"),
        ("POST", "runs/cancel", {}, "ids"),
        ("POST", "runs/cancel", {"ids": ["1", "two"]}, "ids[1]"),
        ("POST", "dlq/purge", {"status": ["cancelled"]}, "status"),
        ("POST", "users", USER | {"email": "ada"}, "email"),
        ("POST", "users", USER | {"password": "short"}, "password"),
        ("POST", "users", USER | {"role": "root"}, "role"),
        ("POST", "auth/login", USER | {"email": "\0"}, "email"),
    ]:
        assert await api.refusal(method, path, body) == (422, field), (path, body)


async def test_a_bad_query_parameter_is_named(api):
    for path, field in {
        "runs?limit=0": "limit",
        "runs?limit=many": "limit",
        "runs?cursor=x": "cursor",
        "runs?status=done": "status[0]",
        "runs?since=yesterday": "since",
        "runs?until=2030-01-01T00:00:00": "until",
        "runs/1/logs?cursor=1": "cursor",
        "runs/1/result?waitMs=-1": "waitMs",
        "jobs?cursor=00": "cursor",
        "jobs?status=gone": "status",
        "jobs?q=%00": "q",
        "analytics?days=1000": "days",
    }.items():
        assert await api.refusal("GET", path) == (422, field), path


async def test_what_does_not_exist_is_a_problem_too(api):
    for path in (
        *("nothing", "jobs/nope", "jobs/%00", "jobs/%ff", "users/%00", "runs?job=nope"),
        *("runs/1", "runs/x", f"runs/{10**30}", "runs/1/logs", "runs/1/result?waitMs=5000"),
    ):
        assert await api.refusal("GET", path) == (404, None), path
    assert await api.refusal("PUT", "jobs") == (405, None)


async def test_what_cannot_be_stored_is_refused_wherever_a_payload_is_taken(api):
    for method, path, body, parent in WITH_A_PAYLOAD:
        for bad in (b'"\\u0000"', b'"\\ud800"', b'"\xff"', b"NaN", b"-Infinity", b"1e999"):
            refusal = await api.refusal(method, path, content=body % b'{"a": [%s]}' % bad)
            assert refusal == (422, f"{parent}payload.a[0]"), (path, bad)
    assert await api.ids("runs") == []


async def test_what_is_too_large_or_deep_is_refused_wherever_a_payload_is_taken(api):
    for method, path, body, parent in WITH_A_PAYLOAD:
        for bad, refusal in (
            (b'"%s"' % (b"x" * 2**20), (413, f"{parent}payload")),
            (b"[" * 101 + b"]" * 101, (422, f"{parent}payload")),
            (DEEP, (422, "body")),
            (b"{", (422, "body")),
        ):
            assert await api.refusal(method, path, content=body % bad) == refusal, (path, bad[:9])


async def test_a_number_too_long_to_read_back_is_refused(api):
    for method, path, body, _ in WITH_A_PAYLOAD:
        headers = {"Idempotency-Key": "k"}
        status, _ = await api.refusal(method, path, content=body % (b"9" * 5000), headers=headers)
        assert status == 422, path


async def test_an_endless_body_is_cut_off(api):
    async def endless():
        while True:
            yield b" " * 65536

    for path in ("auth/login", "jobs", "jobs/known/runs", "jobs/known/runs/bulk"):
        assert await api.refusal("POST", path, content=endless()) == (413, "body")


async def test_an_outage_is_503_and_a_bug_shows_nothing_of_itself(api, services, monkeypatch):
    async def fail(*_):
        raise error

    monkeypatch.setattr(services.reader, "page", fail)
    error = Unavailable("Postgres is away")
    answer = await api.get("runs")
    assert (answer.status_code, answer.headers["retry-after"]) == (503, "1")

    monkeypatch.setattr(services.reader, "results", fail)
    error = RuntimeError("an inner detail")
    for path in ("runs", "runs/1/result?waitMs=60000"):
        answer = await api.get(path)
        assert answer.status_code == 500
        assert "inner detail" not in answer.text
