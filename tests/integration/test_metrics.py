import json
import os
import re
import shutil
import subprocess
from datetime import UTC, datetime

import pytest
import yaml

from taskflow.api.exposition import exposition
from taskflow.application.ports.schedules import Entry
from taskflow.application.timings import Timings
from taskflow.bootstrap.monitoring import build_metrics
from taskflow.domain.attempts import Ending, Outcome
from taskflow.domain.metrics import JobInQueue
from taskflow.domain.runs import RunStatus
from taskflow.domain.settlement import Settlement
from taskflow.infrastructure.postgres.metric_store import PostgresMetricStore
from tests.support.by_hand import claim, define, enlist, enqueue, settle
from tests.support.fleet import ROOT

JOB = 'queue="default",job_name="job"'
PROMETHEUS = ROOT / "deploy/prometheus"


async def scrape(api):
    answer = await api.get(f"{api.root}/metrics")
    assert answer.headers["content-type"].startswith("text/plain; version=0.0.4")
    samples = (line.rpartition(" ") for line in answer.text.splitlines() if line[0] != "#")
    return {name.removeprefix("taskflow_"): float(value) for name, _, value in samples}


@pytest.fixture
def promtool():
    if not (shutil.which("promtool") or os.environ.get("CI")):
        pytest.skip("promtool is not installed")

    def call(*arguments, stdin=""):
        done = subprocess.run(["promtool", *arguments], input=stdin, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr

    return call


async def test_counters_never_fall_whatever_becomes_of_the_runs(api, services):
    await define(services, retry={"maxAttempts": 1})
    assert (await scrape(api))[f"runs_created_total{{{JOB}}}"] == 0
    ids = await enqueue(services, 6)
    claims = await claim(services, await enlist(services), ids[:5])
    await settle(services, claims[:1])
    await settle(services, claims[1:4], Outcome.FAILED)

    def counters(samples):
        return {name: value for name, value in samples.items() if "_total" in name}

    before = await scrape(api)
    assert before[f"runs_created_total{{{JOB}}}"] == 6
    assert before[f'runs_finished_total{{{JOB},outcome="succeeded"}}'] == 1
    assert before[f'runs_finished_total{{{JOB},outcome="dead_lettered"}}'] == 3
    assert before['runs{queue="default",status="running"}'] == 1
    assert before['runs{queue="default",status="queued"}'] == 1
    assert before['queue_oldest_wait_seconds{queue="default"}'] > 0
    assert before['dead_letters{queue="default"}'] == 3
    assert before['workers{status="online"}'] == 1

    await api.ok("POST", f"runs/{ids[1]}/retry")
    await api.ok("POST", "dlq/purge", {"all": True})
    assert counters(await scrape(api)) == counters(before)
    await services.counters.fold()
    await services.counters.prune()
    after = await scrape(api)
    assert counters(after) == counters(before)
    assert after['dead_letters{queue="default"}'] == 0

    await api.ok("DELETE", "jobs/job")
    await define(services)
    await enqueue(services)
    assert (await scrape(api))[f"runs_created_total{{{JOB}}}"] == 7


async def test_retries_and_ticks_without_a_run_are_counted(api, services, sql):
    job, now = await define(services), datetime.now(UTC)
    claims = await claim(services, await enlist(services), await enqueue(services, 2))
    await settle(services, claims, Outcome.FAILED)
    ticks = {"missed": 7, "skipped": 2, "ran": 1}
    await services.ledger.record([Entry(int(job.id), o, now, now, ticks[o], None) for o in ticks])
    await sql.execute("DELETE FROM taskflow.ticks")
    samples = await scrape(api)
    names = "retries", "ticks_missed", "ticks_skipped"
    assert [samples[f"{name}_total{{{JOB}}}"] for name in names] == [2, 7, 2]
    assert (await api.ok("GET", "analytics"))["counts"]["retrying"] == 2


async def time_attempts(services, sql, durations):
    ids = await enqueue(services, len(durations))
    await sql.execute("UPDATE taskflow.runs SET ready_at = now() - interval '1000 s'")
    claims = await claim(services, await enlist(services), ids)
    timings = Timings(PostgresMetricStore(services.database))
    timings.started(claims)
    ending = Ending(Outcome.SUCCEEDED), RunStatus.SUCCEEDED
    timings.ended([Settlement(c, *ending, d) for c, d in zip(claims, durations, strict=True)])
    await timings.flush()


async def test_the_histograms_of_several_executors_add_up(api, services, sql):
    await define(services)
    await time_attempts(services, sql, [0.5, 1, 20])
    await time_attempts(services, sql, [0.5, 1e6])
    samples = await scrape(api)

    def buckets(name, *bounds):
        return [samples[f'attempt_{name}_seconds_bucket{{{JOB},le="{le}"}}'] for le in bounds]

    assert buckets("duration", "0.25", "1", "30", "21600", "+Inf") == [0, 3, 4, 4, 5]
    assert buckets("wait", "900", "3600") == [0, 5]
    assert samples[f"attempt_duration_seconds_sum{{{JOB}}}"] == 1e6 + 22
    assert samples[f"attempt_duration_seconds_count{{{JOB}}}"] == 5


async def test_promtool_accepts_the_metrics_whatever_a_label_holds(services, sql, promtool):
    await define(services)
    await time_attempts(services, sql, [0.001, 3])
    figures = await build_metrics(services).read()
    figures.counters[JobInQueue('a"} 1\n\\ é', "q")] = {"created": 1}
    text = exposition(figures)
    assert r'job_name="a\"} 1\n\\ é"} 1' in text
    promtool("check", "metrics", stdin=text)


async def test_the_shipped_rules_and_dashboard_ask_for_what_is_there(services, promtool, tmp_path):
    dashboard = json.loads((ROOT / "deploy/grafana/dashboards/taskflow.json").read_text())
    queries = [target["expr"] for panel in dashboard["panels"] for target in panel["targets"]]
    rules = [
        {"record": f"q{n}", "expr": q.replace("$__rate_interval", "1m")}
        for n, q in enumerate(queries)
    ]
    (tmp_path / "panels.yml").write_text(yaml.dump({"groups": [{"name": "g", "rules": rules}]}))
    promtool("check", "rules", PROMETHEUS / "alerts.yml", tmp_path / "panels.yml")
    promtool("check", "config", "--syntax-only", PROMETHEUS / "prometheus.yml")
    promtool("test", "rules", ROOT / "tests/integration/prometheus_alerts.yml")

    text = exposition(await build_metrics(services).read())
    asked = re.findall(r"taskflow_\w+", (PROMETHEUS / "alerts.yml").read_text() + str(queries))
    assert {name.removesuffix("_bucket") for name in asked} <= set(re.findall(r"TYPE (\w+)", text))
