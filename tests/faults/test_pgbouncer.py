"""Everything goes through a real PgBouncer, which gives each transaction another session."""

import asyncio
import contextlib
import itertools
import os
import shutil
from datetime import datetime
from urllib.parse import parse_qs, urlsplit

import asyncpg
import msgspec
import psycopg
import pytest

from taskflow import App
from taskflow.bootstrap.services import Services, migrate_database
from taskflow.infrastructure.postgres.execution_store import FINISH
from tests.support import by_hand
from tests.support.daemons import Daemons
from tests.support.fleet import Fleet
from tests.support.rest import over_the_network
from tests.support.waiting import PATIENCE, eventually, until

SESSIONS = 3
CONFIGURATION = """
[databases]
* = host={postgres} user=taskflow

[pgbouncer]
unix_socket_dir = {folder}
auth_type = trust
auth_file = {users}
pool_mode = transaction
default_pool_size = {sessions}
server_round_robin = 1
log_connections = 0
log_disconnections = 0
"""


@pytest.fixture
def pooled(settings):
    """The test's settings, by way of PgBouncer."""
    program = shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PgBouncer is not installed")
    [postgres] = parse_qs(urlsplit(settings.database_url).query)["host"]
    with Daemons() as daemons:
        users = daemons.write("users", '"taskflow" ""\n')
        text = CONFIGURATION.format(
            postgres=postgres, folder=daemons.folder, users=users, sessions=SESSIONS
        )
        daemons.start(program, daemons.write("pgbouncer.ini", text))
        until((daemons.folder / ".s.PGSQL.6432").exists)
        url = f"{settings.database_url.partition('?')[0]}?host={daemons.folder}&port=6432"
        yield msgspec.structs.replace(settings, database_url=url, pgbouncer=True)


async def in_every_session(url, statement):
    async with contextlib.AsyncExitStack() as stack:
        answers = []
        for _ in range(SESSIONS):
            connection = await asyncpg.connect(url, statement_cache_size=0)
            stack.push_async_callback(connection.close)
            await stack.enter_async_context(connection.transaction())
            answers.append(await connection.fetchval(statement))
        return answers


async def test_more_processes_than_sessions_can_migrate_at_once(pooled, sql):
    await sql.execute("DROP SCHEMA taskflow CASCADE")

    changed = await asyncio.gather(*(migrate_database(pooled) for _ in range(SESSIONS * 2)))

    assert sum(changed) == 1
    assert await sql.fetchval("SELECT count(*) FROM taskflow.installation") == 1


async def test_runs_keys_limits_schedules_and_transactions_work(pooled, tmp_path):
    await in_every_session(pooled.database_url, "SELECT 1")  # Opens them, so that they take turns.
    with Fleet(pooled, tmp_path) as fleet:
        server = fleet.server("--app", "tests.support.sample_app:app")
        async with over_the_network(fleet) as api, App(pooled) as app:
            await check_keys(api)
            await check_limits(api)
            await check_schedules(api)
            await check_transactions(api, app, pooled.database_url)
        assert server.stop() == 0
        assert '"level": "error"' not in server.output

    left_behind = """
        SELECT (SELECT count(*) FROM pg_prepared_statements)
            + (SELECT count(*) FROM pg_settings WHERE source = 'session' AND name ~ 'scan|timeout')
    """
    assert await in_every_session(pooled.database_url, left_behind) == [0] * SESSIONS


async def check_keys(api):
    job = await api.job("echo")
    keyed = {"body": {"payload": 7}, "headers": {"Idempotency-Key": "k"}}
    runs = await asyncio.gather(*(api.ok("POST", f"jobs/{job}/runs", **keyed) for _ in range(8)))
    [run] = {run["id"] for run in runs}
    assert (await api.finished(run))["result"] == 7

    unique = (api.enqueue(job, uniqueKey="u", delayMs=60_000) for _ in range(8))
    assert len(set(await asyncio.gather(*unique))) == 1


async def check_limits(api):
    job = await api.job("slow", payload={"ms": 20}, limits={"concurrency": 1})
    ids = await asyncio.gather(*(api.enqueue(job) for _ in range(6)))
    runs = [await api.finished(run) for run in ids]
    assert {run["status"] for run in runs} == {"succeeded"}
    spans = sorted(
        [datetime.fromisoformat(attempt[end]) for end in ("startedAt", "finishedAt")]
        for run in runs
        for attempt in run["attempts"]
    )
    assert all(before[1] <= after[0] for before, after in itertools.pairwise(spans))


async def check_schedules(api):
    job = await api.job()
    await api.ok("PUT", f"jobs/{job}/schedule", {"everyMs": 1000})
    [run, *_] = await eventually(lambda: api.ids("runs", job=job, status="succeeded"))
    assert (await api.finished(run))["trigger"] == "schedule"


async def check_transactions(api, app, url):
    @app.job
    async def add(a: int, b: int = 1) -> int: ...

    async with await psycopg.AsyncConnection.connect(url, prepare_threshold=None) as connection:
        await add.with_options(connection=connection).enqueue(1)
        await connection.rollback()
        kept = await add.with_options(connection=connection).enqueue(2)
        assert await api.ids("runs", job="add") == []
        await connection.commit()
    assert await kept.result(timeout=PATIENCE) == 3
    assert await api.ids("runs", job="add") == [kept.id]


async def test_hot_statements_do_not_scan_and_have_deadlines(pooled, sql):
    services = await Services.open(pooled)
    try:
        await by_hand.define(services)
        ids = await by_hand.enqueue(services, 2000)
        await sql.execute("UPDATE taskflow.runs SET status = 'running'; ANALYZE taskflow.runs")
        explain = (f"EXPLAIN {FINISH}", ids[:1000], [], [], [], "succeeded", "succeeded", [])
        # Left to itself, the planner scans here, and so locks rows out of order.
        assert "Index Scan using runs_pkey" not in str(await sql.fetch(*explain))

        database = services.database
        assert "Index Scan using runs_pkey" in str(await database.hot(*explain))
        async with database.transaction(hot=True):
            assert "Index Scan using runs_pkey" in str(await database.hot(*explain))
            [(deadline,)] = await database.hot("SHOW idle_in_transaction_session_timeout")
        assert deadline == "11s"
    finally:
        await services.aclose()
