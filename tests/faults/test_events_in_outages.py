import msgspec
import pytest

from taskflow.application import events, feed
from taskflow.bootstrap.services import Services
from taskflow.domain.events import QueueUpdated
from taskflow.infrastructure.redis import connection, transport
from tests.support.listeners import over_sse, served
from tests.support.waiting import eventually


@pytest.fixture
async def cut_off(settings, redis_proxy, monkeypatch):
    """Services whose Redis can go silent, and which are quick to notice."""
    monkeypatch.setattr(connection, "TIMEOUT", 0.3)
    monkeypatch.setattr(transport, "TIMEOUT", 0.3)
    monkeypatch.setattr(transport, "_QUIET_BEFORE_PING", 0.1)
    monkeypatch.setattr(feed, "_RETRY", 0.1)
    monkeypatch.setattr(events, "_REST_AFTER_ERROR", 0.1)
    opened = await Services.open(msgspec.structs.replace(settings, redis_url=redis_proxy.url))
    yield opened
    await opened.aclose()


async def hear_again(heard, publisher):
    def is_heard():
        publisher.events.announce(QueueUpdated("back"))
        return heard.all("queue.updated", name="back")

    await eventually(is_heard)


async def test_a_server_that_loses_redis_says_so_and_carries_on(cut_off, services, redis_proxy):
    async with served(cut_off) as server, over_sse(server.url, server.token) as heard:
        redis_proxy.go_silent()
        await heard.first("resync")
        async with over_sse(server.url, server.token) as newcomer:
            await newcomer.first("resync")
            redis_proxy.recover()
            await hear_again(heard, services)
            await hear_again(newcomer, services)


async def test_a_publisher_that_lost_events_says_so_unprompted(cut_off, services, redis_proxy):
    async with served(services) as server, over_sse(server.url, server.token) as heard:
        redis_proxy.trap("cut the reply", b"NUMSUB")
        cut_off.events.announce(QueueUpdated("lost"))
        await heard.first("resync")
        await hear_again(heard, cut_off)
    assert not heard.all("queue.updated", name="lost")
