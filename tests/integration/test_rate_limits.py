"""Rate limits, and the settings that say who a caller is: proxies and origins."""

import asyncio

import httpx
import pytest
from msgspec.structs import replace

from taskflow import Client
from taskflow.application import rate_limits
from taskflow.application.rate_limits import RateLimits
from taskflow.domain.errors import InvalidInput, Throttled
from taskflow.domain.users import LOCAL_ADMIN
from taskflow.settings import load_settings
from tests.support.listeners import Refused, over_socket_io, served
from tests.support.rest import bearer, in_process

FRIEND = "https://app.example.com"


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    """It stands 15 seconds into a minute."""
    now = [615]
    monkeypatch.setattr(rate_limits, "time", lambda: now[0])
    return now


def admitted(count, caller, tries):
    for done in range(tries):
        try:
            count(caller)
        except Throttled:
            return done
    return tries


async def test_each_credential_has_its_own_limit_until_the_minute_ends(services, clock):
    services.settings = replace(services.settings, rate_limit=3)
    async with in_process(services) as api:
        headers = await api.key("viewer")
        answers = [await api.get("me", headers=headers) for _ in range(4)]
        assert [answer.status_code for answer in answers] == [200, 200, 200, 429]
        assert answers[-1].headers["retry-after"] == "45"
        await api.ok("GET", "me")
        clock[0] += 45
        await api.ok("GET", "me", headers=headers)


async def test_the_client_is_told_how_long_to_wait(services, clock):
    services.settings = replace(services.settings, anonymous_rate_limit=1)
    async with served(services) as server:
        await server.api.ok("GET", "auth/setup")
        with Client(server.url, "wrong") as client, pytest.raises(Throttled) as refusal:
            await asyncio.to_thread(client.me)
    assert refusal.value.retry_after == 45


async def test_servers_add_their_counts_up(services):
    one, other = (RateLimits(services.throttle, 10, 10) for _ in range(2))
    assert admitted(one.count_credential, LOCAL_ADMIN, 6) == 6
    assert admitted(other.count_credential, LOCAL_ADMIN, 1) == 1
    for server in (one, one, other):
        await server.share()
    assert admitted(other.count_credential, LOCAL_ADMIN, 10) == 3


def test_neighbouring_and_countless_addresses_share_an_allowance(monkeypatch):
    monkeypatch.setattr(rate_limits, "_MOST_ADDRESSES", 2)
    count = RateLimits(None, 0, 2).count_anonymous
    addresses = ["2001:db8::1", "2001:db8::2", "192.0.2.1", "::ffff:192.0.2.1", "192.0.2.2", "x"]
    assert [admitted(count, address, 5) for address in addresses] == [2, 0, 2, 0, 2, 0]
    assert admitted(RateLimits(None, 0, 0).count_anonymous, "192.0.2.1", 5) == 5


@pytest.mark.parametrize(("proxies", "elsewhere"), [([], 429), (["127.0.0.0/8"], 200)])
async def test_callers_without_a_good_credential_are_limited_by_address(
    services, proxies, elsewhere
):
    services.settings = replace(services.settings, anonymous_rate_limit=3, trusted_proxies=proxies)
    async with served(services) as server:
        api = server.api
        await api.ok("GET", "auth/setup")
        answers = [await api.get("me", headers=bearer(bad)) for bad in ("tfk_x", "x", "x")]
        assert [answer.status_code for answer in answers] == [401, 401, 429]
        assert await api.refusal("POST", "auth/login") == (429, None)
        with pytest.raises(Refused, match="429"):
            async with over_socket_io(server.url, "x"):
                pass
        await api.ok("GET", "me")
        await api.ok("GET", f"{api.root}/health")
        forwarded = await api.get("auth/setup", headers={"X-Forwarded-For": "192.0.2.1"})
        assert forwarded.status_code == elsewhere


@pytest.mark.parametrize("origins", [[], [FRIEND]])
async def test_only_listed_origins_may_call_from_a_page(services, origins):
    services.settings = replace(services.settings, cors_origins=origins)
    upgrade = {
        "Connection": "Upgrade",
        "Upgrade": "websocket",
        "Sec-WebSocket-Version": "13",
        "Sec-WebSocket-Key": "A" * 22 + "==",
    }
    asking = {
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "authorization, idempotency-key",
    }
    async with served(services) as server, httpx.AsyncClient(trust_env=False, verify=False) as http:
        for origin in (FRIEND, f"{FRIEND}.example.net", server.url):
            own = {"Origin": origin}
            for answer in (
                await http.options(f"{server.url}/api/v1/jobs", headers=own | asking),
                await server.api.get("me", headers=own),
                await server.api.get("me", headers=own | bearer("x")),
            ):
                allowed = answer.headers.get("access-control-allow-origin")
                assert allowed == (origin if origin in origins else None)
            socket = f"{server.url}/socket.io/?EIO=4&transport=websocket"
            async with http.stream("GET", socket, headers=own | upgrade) as answer:
                assert (answer.status_code == 101) == (origin in (*origins, server.url))


def test_origins_and_proxies_are_checked():
    typed = load_settings(cors_origins="https://App.example.com:443/, *", trusted_proxies="::1")
    assert (typed.cors_origins, typed.trusted_proxies) == ([FRIEND, "*"], ["::1/128"])
    for wrong in ({"cors_origins": "app.example.com"}, {"trusted_proxies": "nginx"}):
        with pytest.raises(InvalidInput, match="is not an"):
            load_settings(**wrong)
