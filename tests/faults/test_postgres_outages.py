"""Postgres restarts, stays away, turns read-only or falls silent."""

import asyncio
import contextlib
import signal
import time

import httpx
import psutil
import pytest

from taskflow.domain.errors import Unavailable
from taskflow.infrastructure.embedded.servers import EmbeddedServers
from taskflow.infrastructure.postgres.database import Database
from taskflow.testing.installations import Installations
from tests.faults.rig import LEASE, ONE_CLEAN_ATTEMPT, gone
from tests.support.waiting import PATIENCE, eventually, until


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    """In place of the shared ones, since these tests stop them."""
    with EmbeddedServers(tmp_path_factory.mktemp("servers")) as own:
        yield own


@pytest.fixture(scope="module")
def installations(servers):
    return Installations(servers)


@contextlib.contextmanager
def stopped(server):
    server.stop()
    try:
        yield
    finally:
        server.start()


async def answers_again(rig):
    """The test's own connections were cut, too."""

    async def answers():
        with contextlib.suppress(Unavailable):
            await rig.services.database.ping()
            return await rig.services.job_store.revision()

    await eventually(answers)


@pytest.mark.parametrize("how", ["stop", "kill"])
async def test_a_restart_under_load_loses_and_repeats_nothing(rig, servers, how):
    rig.worker()
    run_ids = await rig.enqueue_many("quick", [{"seconds": 0.01}] * 1500)
    for ended in (100, 500):
        await eventually(lambda ended=ended: len(rig.ledger.ends()) >= ended)
        getattr(servers.postgres, how)()
        servers.postgres.start()
    await answers_again(rig)
    await rig.assert_each_ran_once(run_ids)


async def test_an_outage_longer_than_the_lease_kills_nobody(rig, servers):
    server = rig.fleet.server("--no-worker")
    client = rig.fleet.client()
    rig.worker(lease=LEASE * 2)
    ends_meanwhile = await rig.start("hold", {"gate": "meanwhile"})
    goes_on = await rig.start("hold")

    def status_of(path):
        return httpx.get(f"{server.url}/{path}", trust_env=False).status_code

    with stopped(servers.postgres):
        rig.ledger.open("meanwhile")
        await eventually(rig.ledger.ends)
        assert (status_of("health"), status_of("ready")) == (200, 503)
        with pytest.raises(Unavailable):
            client.runs.get(str(goes_on))
        await asyncio.sleep(LEASE * 2 + 1)

    until(lambda: status_of("ready") == 200)
    await answers_again(rig)
    assert await rig.story(ends_meanwhile) == ONE_CLEAN_ATTEMPT
    await rig.heartbeats(3)
    rig.ledger.open()
    assert await rig.story(goes_on) == ONE_CLEAN_ATTEMPT


async def test_a_pause_between_looking_and_judging_kills_nobody(rig, monkeypatch):
    worker = rig.worker(lease=LEASE)
    workers, recovery = rig.services.workers, rig.services.recovery
    await recovery.recover_lost_workers()
    read_clock = workers.clock

    async def read_clock_then_close_the_laptop():
        clock = await read_clock()
        worker.signal_family(signal.SIGSTOP)
        await asyncio.sleep(LEASE + 0.5)
        return clock

    monkeypatch.setattr(workers, "clock", read_clock_then_close_the_laptop)
    await recovery.recover_lost_workers()
    assert rig.query("SELECT status FROM taskflow.workers") == [("online",)]


async def test_an_executor_that_dies_during_an_outage_is_replaced_after_it(rig, servers):
    worker = rig.worker()
    run_id = await rig.start("hold")
    with stopped(servers.postgres):
        psutil.Process((await rig.started(run_id)).pid).kill()
        worker.wait_for_output("replacing an executor")
        await asyncio.sleep(2)
    await answers_again(rig)
    rig.ledger.open()
    assert await rig.story(run_id) == (["lost", "succeeded"], "succeeded")
    assert "the app does not load" not in worker.output


async def test_timeouts_stop_code_during_an_outage(rig, servers):
    rig.worker()
    run_id = await rig.start("hold_in_process", timeout="2s", max_attempts=1)
    with stopped(servers.postgres):
        await gone((await rig.started(run_id)).pid)
    await answers_again(rig)
    assert await rig.story(run_id) == (["timed_out"], "dead_lettered")


async def test_connections_that_are_read_only_are_replaced(rig, sql):
    worker = rig.worker()
    run_id = await rig.start("hold")
    # As after a failover: sessions that begin meanwhile stay read-only for as long as they last.
    database = await sql.fetchval("SELECT current_database()")
    await sql.execute(f"ALTER DATABASE {database} SET default_transaction_read_only = on")
    await sql.execute(
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
        " WHERE datname = current_database() AND application_name = 'taskflow'"
    )
    rig.ledger.open()
    await eventually(lambda: rig.ledger.ends() and "a loop failed" in worker.output)
    await asyncio.sleep(1)
    await answers_again(rig)
    assert (await rig.run(run_id)).status == "running"
    with pytest.raises(Unavailable, match="read-only"):
        await rig.enqueue("hold")

    await sql.execute(f"ALTER DATABASE {database} RESET default_transaction_read_only")
    await rig.assert_each_ran_once([run_id, await rig.enqueue("hold")])


async def test_connections_that_fall_silent_are_replaced(rig, postgres_proxy):
    worker = rig.worker(database_url=postgres_proxy.url, database_timeout="2s")
    async with rig.load() as accepted:
        postgres_proxy.go_silent()
        await eventually(lambda: "did not answer in time" in worker.output)
        postgres_proxy.recover()
        await rig.progress()
    await rig.assert_each_ran_once(accepted)


async def test_a_new_connection_that_falls_silent_is_given_up(postgres_proxy):
    database = Database(postgres_proxy.url, timeout=2, size=1)
    # SQLAlchemy asks this by itself, before it hands out its first connection.
    postgres_proxy.trap("swallow the reply", b"pg_catalog.version()")
    async with asyncio.timeout(PATIENCE):
        with pytest.raises(Unavailable):
            await database.ping()
        await database.ping()
        await database.close()


async def test_an_idle_worker_stops_while_postgres_is_silent(rig, postgres_proxy):
    worker = rig.worker(
        database_url=postgres_proxy.url, database_timeout="2s", lease=LEASE, drain_time="1h"
    )
    family = [member.pid for member in worker.family()]
    postgres_proxy.go_silent()
    assert worker.stop() == 0
    await gone(*family)


async def test_an_abandoned_statement_does_not_keep_its_place_on_the_server(settings, sql):
    database = Database(settings.database_url, timeout=1)
    async with sql.transaction():
        await sql.execute("LOCK taskflow.runs")
        with pytest.raises(Unavailable):
            await database.hot("SELECT FROM taskflow.runs")
        waiting = "SELECT count(*) = 0 FROM pg_locks WHERE NOT granted"
        await eventually(lambda: sql.fetchval(waiting))
    await database.close()


async def test_an_old_snapshot_does_not_slow_the_drain(rig, sql):
    rig.worker(concurrency=100)

    async def drain():
        started = time.monotonic()
        await rig.enqueue_many("noop", [{}] * 5000)
        await rig.drained()
        return time.monotonic() - started

    usual = max([await drain() for _ in range(2)])
    async with sql.transaction(isolation="repeatable_read"):
        await sql.execute("SELECT FROM taskflow.runs")
        times = [await drain() for _ in range(10)]
    # Loose, for busy machines. A claim that waded through dead rows would be far beyond it.
    assert min(times[-3:]) < 4 * usual
