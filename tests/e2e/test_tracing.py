import subprocess
import sys

import pytest
from opentelemetry import trace
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from taskflow.domain.runs import NO_OVERRIDES
from taskflow.domain.tracing import traced
from tests.support import traced_app
from tests.support.databases import query
from tests.support.rest import over_the_network

TRACE, SPAN = "ab" * 16, "cd" * 8
PARENT = f"00-{TRACE}-{SPAN}-01"
HEADERS = {"traceparent": PARENT, "tracestate": "vendor=1"}


def callers_span():
    context = trace.SpanContext(int(TRACE, 16), int(SPAN, 16), False, trace.TraceFlags(1))
    return trace.use_span(trace.NonRecordingSpan(context))


def exported(collector):
    return [
        span
        for request in collector.requests
        if request.target == "/v1/traces"
        for resource in ExportTraceServiceRequest.FromString(request.body).resource_spans
        for scope in resource.scope_spans
        for span in scope.spans
    ]


async def test_one_trace_runs_from_the_enqueue_to_whatever_the_attempt_calls(
    fleet, endpoint, monkeypatch
):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", endpoint.url)
    options = "--app", "tests.support.traced_app:app", "--allow-commands"
    server = fleet.server(*options, http_allow="127.0.0.1")
    for name, value in fleet.settings.as_environment().items():
        monkeypatch.setenv(name, value)

    async with over_the_network(fleet) as api, traced_app.app:
        hook = await api.job("http", name="hook", config={"url": endpoint.on("/hook")})
        with callers_span():
            runs = [
                (await traced_app.on_the_loop.enqueue()).id,
                traced_app.in_a_child.enqueue_sync().id,
                fleet.client().jobs.enqueue("crashes").id,
            ]
        traced_app.app.close_sync()
        runs += (await api.ok("POST", f"jobs/{hook}/runs/bulk", {"runs": [{}]}, headers=HEADERS))[
            "ids"
        ]
        command = {"args": ["printenv", "TRACEPARENT"]}
        runs.append((await api.ok("POST", "queues/q/commands", command, headers=HEADERS))["id"])
        untraced = await api.enqueue(await api.job())
        *_, printed, _ = [await api.finished(run) for run in (*runs, untraced)]
    server.stop()

    spans = {span.name: span for span in exported(endpoint)}
    attempts = {n.removeprefix("process "): s for n, s in spans.items() if n.startswith("process")}
    assert len(attempts) == len(runs)
    assert {span.trace_id.hex() for span in spans.values()} == {TRACE}
    assert {span.parent_span_id.hex() for span in attempts.values()} == {SPAN}
    for job in ("on_the_loop", "in_a_child"):
        assert spans[f"inside {job}"].parent_span_id == attempts[job].span_id
    assert {job: s.status.message for job, s in attempts.items() if s.status.code} == {
        "crashes": "lost"
    }
    (called,) = [request.headers for request in endpoint.requests if request.target == "/hook"]
    assert called["traceparent"].startswith(f"00-{TRACE}-{attempts['hook'].span_id.hex()}-")
    assert called["tracestate"] == "vendor=1"
    (of_command,) = [span for job, span in attempts.items() if "commands" in job]
    assert f"00-{TRACE}-{of_command.span_id.hex()}-" in str(printed["logs"])
    # The last flush of its histograms is part of a worker's stop.
    timed = "SELECT sum(amount) FROM taskflow.histogram_buckets"
    assert query(fleet.settings.database_url, timed)[0][0] == 2 * (len(runs) + 1)


async def test_a_worker_that_does_not_trace_passes_the_callers_span_on(live_api, endpoint):
    job = await live_api.job("http", config={"url": endpoint.on("/hook")})
    await live_api.ok("POST", f"jobs/{job}/runs", headers=HEADERS)
    assert HEADERS.items() <= (await endpoint.received())[0].headers.items()


async def test_a_repeat_from_another_trace_is_still_a_repeat(api):
    job, key = await api.job(), {"Idempotency-Key": "k"}
    others = HEADERS, {"traceparent": PARENT.replace("ab", "12")}, {}, {"traceparent": "junk"}
    runs = [await api.ok("POST", f"jobs/{job}/runs", headers=key | other) for other in others]
    assert {(run["id"], run["overrides"]["traceparent"]) for run in runs} == {
        (runs[0]["id"], PARENT)
    }


@pytest.mark.parametrize(
    "header",
    [
        "",
        PARENT.upper(),
        f"{PARENT}-x",
        f"ff{PARENT[2:]}",
        PARENT.replace("ab", "00"),
        PARENT.replace("cd", "00"),
    ],
)
def test_a_malformed_header_is_dropped(header):
    assert traced(header, "vendor=1") is NO_OVERRIDES


def test_a_later_version_is_read_and_a_bad_state_dropped():
    for state in ("a=1\r\nx: y", "a=" + "1" * 600):
        assert traced(f"01{PARENT[2:]}-more", state) == traced(PARENT)


def test_a_process_that_does_not_trace_never_loads_opentelemetry():
    program = """
import sys, taskflow.cli.processes.executor, taskflow.bootstrap.executor
from taskflow.infrastructure.tracing import current_trace, exporting
with exporting():
    current_trace()
assert "opentelemetry" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True, env={})
