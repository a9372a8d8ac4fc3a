import asyncio
import socket

import aiohttp
import pytest

from taskflow.api.realtime import events as sse
from taskflow.api.realtime import gateway
from taskflow.application import feed
from taskflow.application.ports.events import EVENTS_TOPIC, Bulletin
from taskflow.application.subscription import MAX_WAITING
from taskflow.domain.attempts import Outcome
from taskflow.domain.events import JobUpdated, QueueUpdated
from taskflow.infrastructure.security import JwtTokens
from tests.support import by_hand
from tests.support.listeners import Refused, over_socket_io, over_sse, served
from tests.support.waiting import eventually

both_protocols = pytest.mark.parametrize("listening", [over_sse, over_socket_io])


@pytest.fixture
async def server(services, monkeypatch):
    monkeypatch.setattr(feed, "_CREDENTIAL_INTERVAL", 0.05)
    async with served(services) as running:
        yield running


async def test_every_change_of_a_run_is_told(server, services):
    job = await by_hand.define(services, retry={"maxAttempts": 2, "delayMs": 0})
    ticket = await by_hand.enlist(services)
    expected = []
    async with over_sse(server.url, server.token, f"job:{job.id}") as heard:

        async def told(status):
            expected.append(status)
            await eventually(lambda: heard.statuses(run) == expected)

        async def released():
            await services.relay.release()
            return await by_hand.status(services, run) == "queued"

        await server.api.ok("POST", "jobs/job/pause")
        (run,) = await by_hand.enqueue(services)
        await told("waiting")
        await server.api.ok("POST", "jobs/job/resume")
        await told("queued")
        await by_hand.settle(services, await by_hand.claim(services, ticket, [run]), Outcome.FAILED)
        await told("retrying")
        await eventually(released)
        await told("queued")
        await server.api.ok("POST", f"runs/{run}/cancel")
        await told("cancelled")
        await server.api.ok("POST", f"runs/{run}/retry")
        await told("retrying")
        await eventually(released)
        await told("queued")
    assert {(e["jobId"], e["queue"]) for e in heard.all("run.updated")} == {(job.id, "default")}


@both_protocols
async def test_jobs_and_queues_are_told_of_only_once_committed(server, services, listening):
    async with listening(server.url, server.token, "all") as heard:

        async def roll_back():
            async with services.database.transaction():
                await by_hand.define(services, "never")
                raise LookupError

        with pytest.raises(LookupError):
            await roll_back()
        job = await by_hand.define(services)
        await server.api.ok("DELETE", "jobs/job")
        await server.api.ok("POST", "queues", {"name": "mail"})
        await server.api.ok("POST", "queues/mail/pause")
        await server.api.ok("DELETE", "queues/mail")
        await heard.first("queue.removed", name="mail")
    assert [(name, data["name"]) for name, data in heard.events if name != "comment"] == [
        ("job.updated", "job"),
        ("job.removed", "job"),
        ("queue.updated", "mail"),
        ("queue.updated", "mail"),
        ("queue.removed", "mail"),
    ]
    assert heard.all("job.removed", id=job.id)


@both_protocols
@pytest.mark.parametrize(
    ("role", "method", "change"),
    [
        ("viewer", "DELETE", None),
        ("operator", "PATCH", {"role": "viewer"}),
        ("admin", "PATCH", {"password": "another password"}),
    ],
)
async def test_each_role_listens_until_its_user_changes(server, listening, role, method, change):
    async with listening(server.url, await server.api.token(role), "all") as heard:
        await heard.first("job.updated", name=await server.api.job())
        await server.api.ok(method, f"users/{role}@example.com", change)
        await heard.first("closed", status=401)
        await eventually(lambda: heard.has_ended)


@both_protocols
async def test_a_token_is_dropped_when_it_expires(server, services, listening):
    token = JwtTokens(services.installation.signing_key).issue("local", 0, 2)
    async with listening(server.url, token, "all") as heard:
        assert "expired" in (await heard.first("closed", status=401))["detail"]
        await eventually(lambda: heard.has_ended)


@both_protocols
async def test_bad_tokens_bad_rooms_and_a_full_server_refuse_alike(server, listening, monkeypatch):
    async def refusal(token, *rooms):
        with pytest.raises(Refused) as refused:
            async with listening(server.url, token, *rooms):
                pass
        return refused.value.args[0]

    assert await refusal("nonsense") == await refusal(None) == 401
    assert await refusal(server.token, "runs") == 422
    assert await refusal(server.token, *(f"run:{n}" for n in range(101))) == 422
    monkeypatch.setattr(feed, "MAX_SUBSCRIPTIONS", 0)
    assert await refusal(server.token) == 429


@both_protocols
async def test_nothing_is_published_once_the_last_subscriber_has_left(server, services, listening):
    async def is_deserted():
        return not await services.transport.has_listeners(EVENTS_TOPIC)

    assert await is_deserted()
    async with listening(server.url, server.token, "all"):
        assert not await is_deserted()
    await eventually(is_deserted)


async def test_a_socket_leaves_rooms_and_is_told_of_a_malformed_request(server):
    async with over_socket_io(server.url, server.token, "queue:a", "queue:b") as heard:
        for request in (None, "all", {"room": 1}, {"rooms": "all"}):
            assert (await heard.socket.call("subscribe", request))["error"]["status"] == 422
        assert await heard.socket.call("unsubscribe", {"room": "queue:a"}) == {"ok": True}
        for name in "ab":
            await server.api.ok("POST", "queues", {"name": name})
        assert (await heard.first("queue.updated"))["name"] == "b"


async def test_a_socket_that_shows_no_credential_is_closed(server, monkeypatch):
    monkeypatch.setattr(gateway, "ANONYMOUS_TIME", 0.05)
    url = f"{server.url}/socket.io/?EIO=4&transport=websocket"
    async with aiohttp.ClientSession() as http, http.ws_connect(url) as websocket:
        assert [message.data[0] async for message in websocket] == ["0"]  # Only the handshake.


async def test_a_quiet_stream_is_kept_alive_and_is_in_the_document(server, monkeypatch):
    monkeypatch.setattr(sse, "KEEP_ALIVE", 0.01)
    async with over_sse(server.url, server.token) as heard:
        await heard.first("comment", text="keep-alive")
    operation = (await server.api.document())["paths"]["/api/v1/events"]["get"]
    assert "RunUpdated" in str(operation["responses"]["200"]["content"]["text/event-stream"])


def _text_frame(text):
    """Masked, as a client must, with a key of zeros."""
    size = bytes([0x80 | len(text)]) if len(text) < 126 else b"\xfe" + len(text).to_bytes(2)
    return b"\x81" + size + bytes(4) + text.encode()


@pytest.mark.parametrize("protocol", ["sse", "socket.io"])
async def test_a_client_that_stops_reading_is_owed_a_resync_and_no_more(server, services, protocol):
    link = socket.socket()
    link.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 65536)
    link.connect(("127.0.0.1", int(server.url.rpartition(":")[2])))
    reader, writer = await asyncio.open_connection(sock=link)
    if protocol == "sse":
        head = f"GET /api/v1/events HTTP/1.1\r\nAuthorization: Bearer {server.token}"
        writer.write(f"{head}\r\nHost: localhost\r\n\r\n".encode())
        await reader.readuntil(b"subscribed")
    else:
        writer.write(
            b"GET /socket.io/?EIO=4&transport=websocket HTTP/1.1\r\nHost: localhost\r\n"
            b"Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
            b"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
        )
        await reader.readuntil(b"pingTimeout")
        writer.write(_text_frame(f'40{{"token":"{server.token}"}}'))
        writer.write(_text_frame('421["subscribe",{"room":"all"}]'))
        await reader.readuntil(b'"ok"')

    # Each round is within the bound, so only a server that holds back has anything to drop.
    (subscription,) = server.feed._guards
    rounds, size = 50, MAX_WAITING // 10
    for _ in range(rounds):
        subscription.offer(Bulletin(notices=[JobUpdated("1", "x" * 8000)] * size))
        for _ in range(10 * size):  # Turns enough to write them all, if it can.
            await asyncio.sleep(0)
    async with over_sse(server.url, server.token) as other:
        services.events.announce(QueueUpdated("others-go-on"))
        await other.first("queue.updated")

    received = bytearray()
    while b"resync" not in received[-100_000:]:
        received += await asyncio.wait_for(reader.read(65536), 30)
    assert received.count(b"x" * 8000) < rounds * size / 4
    writer.close()
    await writer.wait_closed()
