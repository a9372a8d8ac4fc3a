"""The HTTP handler by itself, against loopback servers."""

import asyncio
import base64
import gzip
import itertools
import socket
import subprocess
import sys
import threading
import time
from email.utils import formatdate
from types import SimpleNamespace

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from taskflow.domain.attempts import Outcome
from taskflow.domain.retry import RetryPolicy
from taskflow.domain.settlement import Claim
from taskflow.infrastructure.handlers.http import HttpHandler
from tests.support.mock_http import Answer, MockHttp, echo
from tests.support.waiting import PATIENCE

OLD_KEY, NEW_KEY = (f"whsec_{base64.b64encode(bytes([n]) * 32).decode()}" for n in (1, 2))
TOKEN = "t0k&en/with+odd=chars"


class Rig:
    """Stands in for the executor and the store of secrets."""

    def __init__(self):
        self.secrets = {"token": TOKEN + "\n", "key": NEW_KEY}
        self.revision = 1
        self.log = []
        self.handler = HttpHandler(["127.0.0.1"], self, "here")

    def allow_only(self, *entries):
        self.handler = HttpHandler(entries, self, "here")

    async def reveal(self, names, revision):
        return {name: self.secrets[name] for name in names}

    async def call(self, url, payload='{"n": 1}', run=1, attempt=1, **config):
        return await self.handler(
            SimpleNamespace(
                claim=Claim(run, attempt, 0, False, 1, "default", payload, None),
                config={"url": url, **config},
                revision=self.revision,
                write=lambda stream, text, level: self.log.append(text),
            )
        )


@pytest.fixture
async def rig():
    made = Rig()
    yield made
    await made.handler.aclose()


@pytest.fixture
def other():
    with MockHttp() as started:
        yield started


def fate(ending):
    if ending.outcome is Outcome.SUCCEEDED:
        return "succeeds"
    return "dies" if ending.permanent else "retries"


def moved(status, location):
    return Answer(status, headers={"location": location})


async def test_the_payload_is_sent_as_it_was_written(rig, endpoint):
    payload = '{"n": 9007199254740993, "é": "${secret:token}"}'
    url = endpoint.on("/hook", Answer(201, b"made"))
    ending = await rig.call(f"{url}?a=b c", payload, run=7, headers={"X-Team": "é"})
    (request,) = endpoint.requests
    assert (request.method, request.target) == ("POST", "/hook?a=b%20c")
    assert request.body == payload.encode()
    assert request.headers["content-type"] == "application/json"
    assert request.headers["x-team"].encode("latin-1").decode() == "é"
    assert request.headers["taskflow-run-id"] == "7"
    assert ending.result == '{"status":201}'
    assert (ending.report.http_status, ending.report.response) == (201, "made")


@pytest.mark.parametrize(("method", "payload"), [("GET", "{}"), ("HEAD", "{}"), ("POST", "null")])
async def test_some_requests_have_no_body(rig, endpoint, method, payload):
    assert fate(await rig.call(endpoint.url, payload, method=method)) == "succeeds"
    assert endpoint.requests[0].body == b""
    assert "content-type" not in endpoint.requests[0].headers


async def test_the_status_decides(rig, endpoint):
    async def fates(statuses, **config):
        return {fate(await rig.call(endpoint.on("/", Answer(code)), **config)) for code in statuses}

    assert await fates([200, 204, 299]) == {"succeeds"}
    assert await fates([408, 429, 500, 503, 599]) == {"retries"}
    assert await fates([301, 304, 400, 401, 404, 410]) == {"dies"}
    lists = {"successOn": [200, 409], "retryOn": ["4xx"]}
    assert await fates([200, 409], **lists) == {"succeeds"}
    assert await fates([404], **lists) == {"retries"}
    assert await fates([201, 500], **lists) == {"dies"}


@pytest.mark.parametrize("raw", [b"", b"SSH-2.0\r\n\r\n", b"HTTP/1.1 200 OK\r\nContent-"])
async def test_a_broken_answer_is_retried(rig, endpoint, raw):
    ending = await rig.call(endpoint.on("/", raw) + "?key=literal")
    assert fate(ending) == "retries"
    assert ending.report.error.startswith(f"no answer from 127.0.0.1:{endpoint.server_port}: ")
    assert "literal" not in ending.report.error


async def test_a_closed_port_is_retried(rig):
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        ending = await rig.call(f"http://127.0.0.1:{held.getsockname()[1]}")
    assert fate(ending) == "retries"


async def test_retry_after_is_honoured_up_to_the_policys_cap(rig, endpoint):
    async def delay(value):
        ending = await rig.call(endpoint.on("/", Answer(429, headers={"retry-after": value})))
        return RetryPolicy().delay_after(1, 0, ending.retry_after_ms)

    ten_years = 10 * 365 * 86400
    assert await delay("120") == 120_000
    assert 500_000 < await delay(formatdate(time.time() + 600, usegmt=True)) <= 600_000
    for distant in (ten_years, "9" * 5000, formatdate(time.time() + ten_years, usegmt=True)):
        assert await delay(distant) == RetryPolicy().max_delay_ms
    for useless in ("soon", "-5", "nan", "²", "", formatdate(0), "1 Jan 99999999999 00:00 GMT"):
        assert await delay(useless) == RetryPolicy().delay_ms


def trickle():
    while True:
        yield b"x"
        time.sleep(0.05)


@pytest.mark.parametrize(
    "answer",
    [
        Answer(200, itertools.repeat(b"x" * 65536)),
        Answer(200, trickle()),
        Answer(200, gzip.compress(b"x" * 3_000_000), {"content-encoding": "gzip"}),
        b"HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\nxxx",
    ],
    ids=["endless", "trickling", "compressed", "broken off"],
)
async def test_a_body_is_cut_and_the_outcome_stands(rig, endpoint, answer):
    ending = await rig.call(endpoint.on("/", answer))
    assert fate(ending) == "succeeds"
    assert ending.report.response.lstrip("x") == "[… cut]"
    assert len(ending.report.response) < 4200


@pytest.mark.parametrize(
    ("answer", "kept"),
    [
        (Answer(200, b"a\0b\xff"), "a\ufffdb\ufffd"),
        (Answer(200, b"\xe9", {"content-type": "text/html; charset=ISO-8859-1"}, "Créé"), "é"),
        (Answer(200, b"ok", {"content-type": "text/html; charset=hex"}), "ok"),
        (Answer(200, b"ok", {"content-security-policy": "x" * 20_000}), "ok"),
        (Answer(200, gzip.compress(b"ok"), {"content-encoding": "gzip"}), "ok"),
        (
            Answer(200, b"??", {"content-encoding": "br"}),
            "[compressed in a way that cannot be read]",
        ),
        (Answer(204), None),
    ],
)
async def test_an_odd_answer_is_kept_as_text(rig, endpoint, answer, kept):
    ending = await rig.call(endpoint.on("/", answer))
    assert (fate(ending), ending.report.response) == ("succeeds", kept)


async def test_either_key_verifies_and_the_message_id_outlasts_attempts(rig, endpoint):
    for run, attempt, payload in (1, 1, '"é"'), (1, 2, '"é"'), (2, 1, "null"):
        await rig.call(
            endpoint.url, payload, run, attempt, signingSecret=["${secret:key}", OLD_KEY]
        )
    for key in OLD_KEY, NEW_KEY:
        verified = [Webhook(key).verify(sent.body, sent.headers) for sent in endpoint.requests]
        assert verified == ["é", "é", None]
    first, again, second = endpoint.requests
    assert (
        first.headers["webhook-id"] == again.headers["webhook-id"] != second.headers["webhook-id"]
    )
    with pytest.raises(WebhookVerificationError):
        Webhook(b"another key").verify(first.body, first.headers)


async def test_secrets_are_sent_and_masked_when_they_come_back(rig, endpoint):
    url = endpoint.on("/", echo).replace("//", "//me:${secret:token}@") + "?t=${secret:token}&u=1"
    ending = await rig.call(url, headers={"X-Token": "is ${secret:token}"})
    (request,) = endpoint.requests
    login = base64.b64encode(f"me:{TOKEN}".encode()).decode()
    assert request.target == "/?t=t0k%26en%2Fwith%2Bodd%3Dchars&u=1"
    assert request.headers["x-token"] == f"is {TOKEN}"
    assert request.headers["authorization"] == f"Basic {login}"
    for masked in "/?t=********&u=1", "is ********", "Basic ********":
        assert masked in ending.report.response


async def test_credentials_in_the_definition_are_masked_when_they_come_back(rig, endpoint):
    url = endpoint.on("/", Answer(401, b"text/plain: bad key-in-clear or password-in-clear, v2"))
    headers = {"X-Key": "key-in-clear", "Content-Type": "text/plain", "X-Version": "v2"}
    ending = await rig.call(url.replace("//", "//me:password-in-clear@"), headers=headers)
    assert ending.report.response == "text/plain: bad ******** or ********, v2"


async def test_a_secret_can_be_the_whole_url(rig, endpoint):
    rig.secrets["url"] = endpoint.on("/hooks/T0/abcdef", echo)
    ending = await rig.call("${secret:url}")
    assert endpoint.requests[0].target == "/hooks/T0/abcdef"
    assert "abcdef" not in ending.report.response


async def test_a_cut_through_a_secret_shows_none_of_it(rig, endpoint):
    url = endpoint.on("/", Answer(200, b"." * 4090 + TOKEN.encode()))
    ending = await rig.call(url, headers={"X-Token": "${secret:token}"})
    assert ending.report.response == "." * 4090 + "[… cut]"


@pytest.mark.parametrize(
    ("config", "field"),
    [
        ({"headers": {"X-Token": "${secret:bad}"}}, "config.headers.X-Token"),
        ({"signingSecret": "${secret:bad}"}, "config.signingSecret"),
        ({"url": "${secret:bad}"}, "config.url"),
    ],
)
async def test_a_secret_that_does_not_fit_its_place_is_not_sent(rig, endpoint, config, field):
    rig.secrets["bad"] = "hunter2\r\nX-Injected: 1"
    ending = await rig.call(**{"url": endpoint.url} | config)
    assert (fate(ending), endpoint.connections) == ("dies", 0)
    assert ending.report.error.startswith(field)
    assert "hunter2" not in ending.report.error


async def test_secrets_are_read_once_a_revision(rig, endpoint):
    for revision, value in (1, "first"), (1, "unread"), (2, "second"):
        rig.revision, rig.secrets["token"] = revision, value
        await rig.call(endpoint.url, headers={"X-Token": "${secret:token}"})
    assert [sent.headers["x-token"] for sent in endpoint.requests] == ["first", "first", "second"]


async def test_redirects_are_not_followed_unless_asked(rig, endpoint, other):
    ending = await rig.call(endpoint.on("/", moved(307, other.url)))
    assert (fate(ending), other.connections) == ("dies", 0)
    assert "followRedirects" in ending.report.error


async def test_credentials_stay_with_their_origin(rig, endpoint, other):
    endpoint.on("/b", moved(307, other.on("/c", moved(302, endpoint.url + "/d"))))
    ending = await rig.call(
        endpoint.on("/a", moved(308, "b")).replace("//", "//me:password@"),
        headers={"X-Token": "${secret:token}", "Cookie": "a=b"},
        signingSecret=NEW_KEY,
        followRedirects=True,
    )
    (first, same, back), (away,) = endpoint.requests, other.requests
    credentials = {"authorization", "x-token", "cookie", "webhook-signature"}
    assert fate(ending) == "succeeds"
    assert credentials <= first.headers.keys() & same.headers.keys()
    assert not credentials & (away.headers.keys() | back.headers.keys())
    assert (away.method, away.body, back.method, back.body) == ("POST", first.body, "GET", b"")
    assert len(rig.log) == 3


@pytest.mark.parametrize("location", ["/", "gopher://127.0.0.1/", "http://[", "http://a..b/"])
async def test_a_redirect_that_leads_nowhere_is_final(rig, endpoint, location):
    ending = await rig.call(endpoint.on("/", moved(307, location)), followRedirects=True)
    assert fate(ending) == "dies"
    assert "redirect" in ending.report.error


def is_refused(ending):
    return fate(ending) == "dies" and "TASKFLOW_HTTP_ALLOW" in ending.report.error


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]"])
async def test_loopback_is_refused_by_default(rig, endpoint, host):
    rig.allow_only()
    assert is_refused(await rig.call(f"http://{host}:{endpoint.server_port}"))
    assert endpoint.connections == 0


async def test_a_redirect_cannot_reach_what_is_not_allowed(rig, endpoint, other):
    rig.allow_only("localhost")
    url = endpoint.on("/", moved(307, other.url)).replace("127.0.0.1", "localhost")
    assert is_refused(await rig.call(url, followRedirects=True))
    assert (len(endpoint.requests), other.connections) == (1, 0)


@pytest.mark.skipif(sys.platform != "linux", reason="needs a second loopback address")
async def test_a_name_cannot_resolve_its_way_past_the_rules(rig, endpoint, monkeypatch):
    def resolve_to(*servers):
        found = [(socket.AF_INET, socket.SOCK_STREAM, 6, "", at.server_address) for at in servers]
        monkeypatch.setattr(socket, "getaddrinfo", lambda *_: found)

    with MockHttp("127.0.0.2") as barred:
        # Each port makes for a fresh look-up. The resolver's answer decides where it goes.
        resolve_to(endpoint)
        assert fate(await rig.call("http://shifty.test:1")) == "succeeds"
        resolve_to(barred)
        assert is_refused(await rig.call("http://shifty.test:2"))
        resolve_to(barred, endpoint)
        assert fate(await rig.call("http://shifty.test:3")) == "succeeds"
        assert barred.connections == 0


async def test_a_connection_is_reused_but_no_cookie_or_proxy(rig, endpoint, other, monkeypatch):
    monkeypatch.setenv("http_proxy", other.url)
    endpoint.on("/", Answer(200, b"x" * 50_000, {"set-cookie": "session=1"}))
    for _ in range(2):
        await rig.call(f"http://localhost:{endpoint.server_port}")
    assert "cookie" not in endpoint.requests[1].headers
    assert (endpoint.connections, other.connections) == (1, 0)


async def test_calls_do_not_wait_for_each_other(rig, endpoint):
    everyone = threading.Barrier(120, timeout=PATIENCE)
    url = endpoint.on("/", lambda _: Answer(200, b"%d" % everyone.wait()))
    endings = await asyncio.gather(*(rig.call(url) for _ in range(120)))
    assert {fate(ending) for ending in endings} == {"succeeds"}


def test_the_libraries_are_not_loaded_until_a_call():
    program = (
        "import sys; from taskflow.infrastructure.handlers.http import HttpHandler;"
        "HttpHandler([], None, 'here'); sys.exit('aiohttp' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
