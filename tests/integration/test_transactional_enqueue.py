"""Runs that commit with the application's own transaction, through each library."""

import asyncio
import contextlib
import subprocess
import sys

import asyncpg
import psycopg
import pytest
from psycopg.rows import dict_row
from sqlalchemy import create_engine
from sqlalchemy.ext.asyncio import AsyncSession, create_async_engine
from sqlalchemy.orm import Session

from taskflow import App, InvalidInput
from taskflow.domain.routes import Position
from tests.support import by_hand
from tests.support.databases import with_database
from tests.support.waiting import eventually

ROUTE = "default  python:send"


@contextlib.asynccontextmanager
async def connected(kind, url):
    """Yields the connection, and its commit and rollback."""
    if kind == "asyncpg":
        connection = await asyncpg.connect(url)
        await connection.execute("BEGIN")
        yield (
            connection,
            *(
                lambda end=end: connection.execute(f"{end} AND CHAIN")
                for end in ("COMMIT", "ROLLBACK")
            ),
        )
        await connection.close()
        return
    async with contextlib.AsyncExitStack() as stack:
        if kind == "psycopg":
            connection = stack.enter_context(psycopg.connect(url, row_factory=dict_row))
        elif kind == "async psycopg":
            connection = await stack.enter_async_context(await psycopg.AsyncConnection.connect(url))
        elif kind.startswith("async"):
            engine = create_async_engine(
                "postgresql+asyncpg://", async_creator=lambda: asyncpg.connect(url)
            )
            stack.push_async_callback(engine.dispose)
            opened = AsyncSession(engine) if "session" in kind else engine.connect()
            connection = await stack.enter_async_context(opened)
        else:
            engine = create_engine("postgresql+psycopg://", creator=lambda: psycopg.connect(url))
            stack.callback(engine.dispose)
            connection = stack.enter_context(
                Session(engine) if "session" in kind else engine.connect()
            )
        yield connection, connection.commit, connection.rollback


async def done(outcome):
    return await outcome if asyncio.iscoroutine(outcome) else outcome


@pytest.fixture
async def send(settings):
    async with App(settings) as app:

        @app.job
        async def send(n: int) -> None: ...

        yield send
    await asyncio.to_thread(app.close_sync)


async def payloads(sql):
    return [row[0] for row in await sql.fetch("SELECT payload FROM taskflow.runs ORDER BY id")]


KINDS = ["asyncpg", "async psycopg", "async session", "async connection"]


@pytest.mark.parametrize("kind", [*KINDS, "psycopg", "session", "connection"])
async def test_a_run_exists_and_is_published_only_if_the_caller_commits(
    kind, send, settings, services, sql
):
    async with connected(kind, settings.database_url) as (connection, commit, rollback):

        async def enqueue(n, **options):
            chosen = send.with_options(connection=connection, **options)
            return await done((chosen.enqueue if kind in KINDS else chosen.enqueue_sync)(n))

        await enqueue(1, idempotency_key="k", unique_key="u")
        await done(rollback())
        run = await enqueue(2, idempotency_key="k", unique_key="u")
        assert (await enqueue(2, idempotency_key="k", unique_key="u")).id == run.id
        assert (await enqueue(3, unique_key="u")).id == run.id
        assert (await enqueue(4, debounce="1h")).id == (await enqueue(5, debounce="1h")).id
        assert await payloads(sql) == []
        assert await services.transport.heads([ROUTE]) == [None]

        await done(commit())

        async def published():
            return (await services.transport.heads([ROUTE]))[0]

        assert await eventually(published) == Position(0, int(run.id))
        assert await payloads(sql) == ['{"n":2}', '{"n":5}']


async def test_a_limited_run_is_admitted_after_the_commit(send, services, sql):
    await send.with_options(delay="1h").enqueue(0)
    await services.jobs.update(by_hand.LOCAL_ADMIN, "send", {"limits": {"concurrency": 1}})
    async with sql.transaction(isolation="repeatable_read"):
        first, second = await send.with_options(connection=sql).enqueue_many([{"n": 1}, {"n": 2}])

    async def is_queued():
        return (await first.info()).status == "queued"

    await eventually(is_queued)
    assert (await second.info()).status == "waiting"


@pytest.mark.parametrize("paused", [False, True])
async def test_a_run_goes_on_if_its_queue_is_removed_before_the_commit(
    send, api, services, sql, paused
):
    await api.ok("POST", "queues", {"name": "brief"})
    await api.ok("POST", f"queues/brief/{'pause' if paused else 'resume'}")
    async with sql.transaction():
        run = await send.with_options(connection=sql, queue="brief").enqueue(1)
        await api.ok("DELETE", "queues/brief")

    await services.admission.sweep()
    ticket, route = await by_hand.enlist(services), "brief  python:send"
    claims = await eventually(lambda: by_hand.claim(services, ticket, [int(run.id)], route))
    await by_hand.settle(services, claims)
    assert (await run.info()).status == "succeeded"


async def test_with_no_open_transaction_it_commits_at_once(send, sql):
    run = await send.with_options(connection=sql, idempotency_key="k").enqueue(1)
    assert (await run.info()).status == "queued"


async def test_a_connection_that_cannot_work_is_refused_and_left_usable(send, servers, sql):
    other = await asyncpg.connect(with_database(servers.postgres.url, "postgres"))
    async with other.transaction():
        with pytest.raises(InvalidInput, match="another database"):
            await send.with_options(connection=other).enqueue(1)
        assert await other.fetchval("SELECT 1") == 1
    await other.close()
    with pytest.raises(InvalidInput, match="is asynchronous"):
        send.with_options(connection=sql).enqueue_sync(1)
    with pytest.raises(InvalidInput, match="must be a SQLAlchemy session"):
        await send.with_options(connection="postgres://").enqueue(1)


DJANGO = """
import contextlib, os
from django.conf import settings
from psycopg.conninfo import conninfo_to_dict
from taskflow import App

options = conninfo_to_dict(os.environ["TASKFLOW_DATABASE_URL"])
database = {"ENGINE": "django.db.backends.postgresql", "NAME": options.pop("dbname")}
settings.configure(DATABASES={"default": database | {"OPTIONS": options}})
from django.db import connection, transaction

@App().job
def send(n: int) -> None: ...

with transaction.atomic():
    send.with_options(connection=connection).enqueue_sync(1)
    with contextlib.suppress(KeyError), transaction.atomic():
        send.with_options(connection=connection).enqueue_sync(2)
        raise KeyError
"""


async def test_django_commits_runs_with_its_atomic_blocks(fleet, services, sql):
    program = [sys.executable, "-c", DJANGO]
    await asyncio.to_thread(subprocess.run, program, env=fleet.environment(), check=True)

    assert await payloads(sql) == ['{"n":1}']
    assert await services.transport.heads([ROUTE]) != [None], "it is published before the exit"


async def test_a_pooled_connection_or_an_engine_is_refused_before_it_is_used(send, settings):
    pool = asyncpg.create_pool(settings.database_url, min_size=1)
    async with pool, pool.acquire() as connection:
        with pytest.raises(InvalidInput, match="is asynchronous"):
            send.with_options(connection=connection).enqueue_sync(1)
    with pytest.raises(InvalidInput, match=r"not sqlalchemy.*Engine"):
        await send.with_options(connection=create_engine("postgresql+psycopg://")).enqueue(1)
