"""Posts to a loopback server on many connections, using as little of the machine as it can."""

import asyncio
import itertools
import time
from urllib.parse import urlsplit

import httptools
import uvloop

from tests.bench.processes import BenchError

WARM_UP = 0.5
SECONDS = 2


class _Poster(asyncio.Protocol):
    def __init__(self, requests, statuses):
        self._requests, self._statuses = requests, statuses

    def connection_made(self, transport):
        self._transport = transport
        self._parser = httptools.HttpResponseParser(self)
        transport.write(next(self._requests))

    def data_received(self, data):
        self._parser.feed_data(data)

    def on_message_complete(self):
        self._statuses.append(self._parser.get_status_code())
        self._transport.write(next(self._requests))


def post_rate(url, body, connections, headers=()):
    """Answers a second. A `{}` in a header is a new number in each request."""
    target = urlsplit(url)
    lines = [f"POST {target.path} HTTP/1.1", f"Host: {target.netloc}", *headers]
    head = "\r\n".join([*lines, f"Content-Length: {len(body)}", "", ""])
    requests = (head.format(n).encode() + body for n in itertools.count(time.time_ns()))

    async def flood():
        statuses = []
        connect = asyncio.get_running_loop().create_connection
        opened = [
            await connect(lambda: _Poster(requests, statuses), target.hostname, target.port)
            for _ in range(connections)
        ]
        await asyncio.sleep(WARM_UP)
        untimed, began = len(statuses), time.perf_counter()
        await asyncio.sleep(SECONDS)
        rate = (len(statuses) - untimed) / (time.perf_counter() - began)
        for transport, _ in opened:
            transport.abort()
        if set(statuses) != {201}:
            raise BenchError(f"{url} answered {set(statuses)}")
        return rate

    return uvloop.run(flood())
