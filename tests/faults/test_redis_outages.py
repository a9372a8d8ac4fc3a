"""Whatever happens to Redis, only latency changes."""

import msgspec
import pytest
from redis import Redis

from taskflow.infrastructure.embedded.servers import EmbeddedServers
from tests.faults.proxy import Proxy
from tests.faults.rig import ONE_CLEAN_ATTEMPT
from tests.support.waiting import eventually


@pytest.fixture
def redis_server(tmp_path):
    with EmbeddedServers(tmp_path / "redis", postgres=False) as own:
        yield own.redis


@pytest.fixture
def settings(settings, redis_server):
    return msgspec.structs.replace(settings, redis_url=redis_server.url)


@pytest.fixture
def redis(redis_server):
    with Redis(unix_socket_path=str(redis_server.socket_path)) as client:
        yield client


async def delivers_again(redis):
    """Only a message that a worker took from Redis is ever removed from its queue."""

    def removals():
        return redis.info("commandstats").get("cmdstat_zrem", {}).get("calls", 0)

    before = removals()
    await eventually(lambda: removals() > before + 5)


async def test_flushing_redis_loses_nothing(rig, redis):
    backlog = await rig.enqueue_many("quick", [{}] * 300)
    redis.flushall()
    rig.worker()
    async with rig.load() as accepted:
        for _ in range(5):
            redis.flushall()
            await rig.progress()
        await delivers_again(redis)
    await rig.assert_each_ran_once(backlog + accepted)


async def test_an_older_snapshot_repeats_nothing_and_hides_nothing(rig, redis, redis_server):
    old = await rig.enqueue_many("quick", [{}] * 300)
    redis.save()
    rig.worker()
    async with rig.load() as accepted:
        await eventually(lambda: len(rig.ledger.ends(*old)) == len(old))
        redis_server.kill()
        redis_server.start()
        assert redis.info("persistence")["rdb_last_load_keys_loaded"]
        await delivers_again(redis)
    await rig.assert_each_ran_once(old + accepted)


@pytest.mark.parametrize("policy", ["noeviction", "allkeys-random", "volatile-random"])
async def test_runs_go_on_while_redis_is_full(rig, redis, policy):
    backlog = await rig.enqueue_many("quick", [{"seconds": 0.01}] * 500)
    rig.worker()
    async with rig.load() as accepted:
        redis.config_set("maxmemory-policy", policy)
        redis.config_set("maxmemory", 1)
        assert await rig.story(await rig.enqueue("quick")) == ONE_CLEAN_ATTEMPT
        redis.config_set("maxmemory", 0)
        await delivers_again(redis)
    assert await rig.drained() == {"succeeded": len(backlog + accepted) + 1}
    assert len(rig.ledger.starts()) == len(backlog + accepted) + 1


async def test_everything_goes_on_while_redis_is_down(rig, redis, redis_server):
    rig.worker()
    async with rig.load():
        redis_server.kill()
        delayed = await rig.enqueue("quick", delay="200ms")
        dead = await rig.enqueue("hold", {"failures": 3})
        assert await rig.story(delayed) == ONE_CLEAN_ATTEMPT
        assert await rig.story(dead) == (["failed"] * 3, "dead_lettered")
        redis_server.start()
        await delivers_again(redis)
    await rig.drained()
    await eventually(lambda: not rig.query("SELECT id FROM taskflow.finished_runs WHERE unhandled"))
    assert len(rig.ledger.starts()) == len(rig.ledger.ends()) + 3


async def test_a_worker_starts_works_and_stops_without_redis(rig, redis_server):
    redis_server.kill()
    worker = rig.worker()
    await rig.assert_each_ran_once(await rig.enqueue_many("quick", [{}] * 50))
    assert worker.stop() == 0


async def test_runs_go_on_while_redis_is_silent(rig, redis, redis_server):
    with Proxy(redis_server, redis_server.url) as proxy:
        rig.worker(redis_url=proxy.url)
        async with rig.load() as accepted:
            proxy.go_silent()
            await rig.progress(100)
            proxy.recover()
            await delivers_again(redis)
        await rig.assert_each_ran_once(accepted)


@pytest.mark.parametrize("command", [b"INCRBY", b"ZREM"], ids=["as arq starts", "as arq finishes"])
async def test_an_error_in_the_middle_of_a_message_leaks_no_slot(rig, redis, redis_server, command):
    with Proxy(redis_server, redis_server.url) as proxy:
        rig.worker(redis_url=proxy.url)
        trap = proxy.trap("cut the reply", b"\r\n%b\r\n" % command)
        async with rig.load() as accepted:
            await eventually(trap.answered.is_set)
            await delivers_again(redis)
        await rig.assert_each_ran_once(accepted)
