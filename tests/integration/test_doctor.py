import asyncio
import json
import time

import pytest

from taskflow.domain import diagnosis
from taskflow.infrastructure.instances import local_server
from taskflow.infrastructure.postgres import vitals
from tests.support.by_hand import define, enlist, enqueue
from tests.support.databases import query
from tests.support.shell import Shell


def troubles(report, check):
    """Other tests share this Postgres, so each looks at one check."""
    assert all(f["remedy"] for f in report["findings"] if f["severity"] != "ok")
    found = [f for f in report["findings"] if f["check"] == check and f["severity"] != "ok"]
    return [f"{f['severity']}: {f['message']} {f['remedy']}" for f in found]


async def online(services, handlers):
    ticket = await enlist(services)
    await services.workers.heartbeat(ticket.worker_id, "online", handlers, 0)


def without_a_server(settings, code=1, **changes):
    shell = Shell(settings.home)
    shell.environment |= settings.as_environment() | changes
    return json.loads(shell("doctor --json", code=code).stdout)


async def test_it_names_a_queue_that_nobody_serves_until_somebody_does(api, services):
    await define(services, queue="mail")
    (run,) = await enqueue(services)
    assert "No worker is online" in troubles(await api.ok("GET", "doctor"), "workers")[0]

    await online(services, ["echo"])
    report = await api.ok("GET", "doctor")
    (trouble,) = troubles(report, "queues")
    assert not report["healthy"]
    assert trouble.startswith(f"problem: Run {run} has waited")
    assert "'mail'. No live worker has the handler 'noop'" in trouble

    await online(services, ["noop"])
    assert (await api.ok("GET", "doctor"))["healthy"]


async def test_it_notices_lost_workers_long_waits_and_overdue_runs(api, services, sql):
    await define(services)
    await enlist(services)
    await enqueue(services)
    await enqueue(services, delay_ms=60_000)
    await sql.execute("""
        UPDATE taskflow.workers SET heartbeat_at = now() - interval '5 min';
        UPDATE taskflow.runs SET ready_at = now() - interval '2 h', due_at = due_at - interval '1 h'
    """)
    await online(services, ["noop"])
    report = await api.ok("GET", "doctor")
    assert "1 stopped heartbeating in the last hour: w." in troubles(report, "workers")[0]
    waits, overdue = troubles(report, "queues")
    assert waits.startswith("warning: Run 1 has waited 2h")
    assert overdue.startswith("problem: A run fell due 59m")


async def test_it_names_the_transaction_that_holds_an_old_snapshot(api, sql, monkeypatch):
    monkeypatch.setattr(diagnosis, "OLD_TRANSACTION", 0)
    pid = sql.get_server_pid()

    async def about_it():
        found = troubles(await api.ok("GET", "doctor"), "transactions")
        return [trouble for trouble in found if f"process {pid} " in trouble]

    await sql.execute("SET application_name = 'reports'")
    async with sql.transaction(isolation="repeatable_read"):
        await sql.execute("SELECT 'a secret', count(*) FROM taskflow.runs")
        (trouble,) = await about_it()
        assert "application reports, idle in transaction" in trouble
        assert f"pg_terminate_backend({pid})" in trouble
        assert "a secret" not in trouble
    assert not await about_it()


async def test_it_compares_the_clocks(api, monkeypatch):
    class Slow:
        @staticmethod
        def time():
            return time.time() - 5430

    assert not troubles(await api.ok("GET", "doctor"), "clock")
    monkeypatch.setattr(vitals, "time", Slow)
    assert "is 1h30m behind" in troubles(await api.ok("GET", "doctor"), "clock")[0]


async def test_with_no_server_it_examines_the_stores_itself(settings, services, tmp_path):
    await online(services, ["noop"])
    away = {"TASKFLOW_REDIS_URL": f"unix://{tmp_path}/none"}
    report = await asyncio.to_thread(without_a_server, settings, 0, **away)
    assert "no server is running" in troubles(report, "server")[0].lower()
    assert troubles(report, "redis")[0].startswith("warning: Redis is unavailable")
    assert "1 online" in str(report)


@pytest.mark.parametrize(
    ("revision", "remedy"), [("9999", "Upgrade TaskFlow."), ("0000", "Run `taskflow migrate`.")]
)
def test_it_says_what_to_do_about_another_schema(settings, revision, remedy):
    query(settings.database_url, f"UPDATE taskflow.alembic_version SET version_num = '{revision}'")
    assert troubles(without_a_server(settings), "schema")[0].endswith(remedy)


def test_it_reports_a_postgres_that_is_down(settings, tmp_path):
    report = without_a_server(settings, TASKFLOW_DATABASE_URL=f"postgres:///x?host={tmp_path}")
    assert "is unavailable" in troubles(report, "postgres")[0]
    assert "taskflow start" in Shell(tmp_path)("doctor", code=1).stdout


def test_it_asks_a_remote_server(deployment, tmp_path):
    url, token = local_server(deployment.settings.home)
    done = deployment.cli("doctor", url=url, token=token, home=tmp_path, database_url="")
    assert f"The server answers at {url}" in done.stdout
    assert "The schema is" in done.stdout
