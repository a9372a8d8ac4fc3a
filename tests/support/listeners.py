"""Subscribers to live events, alike over both protocols, and a server in the test's process."""

import asyncio
import contextlib
import json
from types import SimpleNamespace

import httpx
import socketio

from taskflow.api.realtime.mount import with_gateway
from taskflow.api.rest.app import create_app
from taskflow.api.server import listen, serving, url_of
from taskflow.bootstrap.server import build_use_cases
from tests.support.rest import Api, bearer
from tests.support.waiting import eventually


class Refused(Exception):
    """Its argument is the status."""


class Heard:
    def __init__(self):
        self.events = []
        self.has_ended = False

    def add(self, name, data):
        self.events.append((name, data))

    def end(self, *_):
        self.has_ended = True

    def all(self, name, /, **fields):
        return [data for n, data in self.events if n == name and fields.items() <= data.items()]

    async def first(self, name, /, **fields):
        return (await eventually(lambda: self.all(name, **fields)))[0]

    def statuses(self, run):
        return [event["status"] for event in self.all("run.updated", id=str(run))]


@contextlib.asynccontextmanager
async def over_sse(url, token, *rooms):
    heard = Heard()

    async def read(response):
        async for line in response.aiter_lines():
            field, _, value = line.partition(": ")
            if field == "event":
                name = value
            elif field == "data":
                heard.add(name, json.loads(value))
            elif line.startswith(":"):
                heard.add("comment", {"text": value})
        heard.end()

    async with (
        httpx.AsyncClient(
            headers=bearer(token), timeout=None, trust_env=False, verify=False
        ) as http,
        http.stream("GET", f"{url}/api/v1/events", params={"room": rooms}) as response,
    ):
        if not response.is_success:
            raise Refused(response.status_code)
        assert response.headers["content-type"].startswith("text/event-stream")
        reader = asyncio.create_task(read(response))
        try:
            yield heard
        finally:
            reader.cancel()
            await asyncio.wait([reader])


@contextlib.asynccontextmanager
async def over_socket_io(url, token, *rooms):
    heard = Heard()
    heard.socket = socket = socketio.AsyncClient(reconnection=False, handle_sigint=False)
    socket.on("*", heard.add)
    socket.on("connect_error", lambda data: heard.add("refusal", data))
    socket.on("disconnect", heard.end)
    try:
        try:
            await socket.connect(
                url, auth={"token": token}, transports=["websocket"], wait_timeout=30
            )
        except socketio.exceptions.ConnectionError:
            raise Refused(heard.all("refusal")[0]["data"]["status"]) from None
        for room in rooms:
            answer = await socket.call("subscribe", {"room": room})
            if not answer["ok"]:
                raise Refused(answer["error"]["status"])
        yield heard
    finally:
        await socket.disconnect()
        if socket.eio.http:
            await socket.eio.http.close()


@contextlib.asynccontextmanager
async def served(services):
    use_cases = build_use_cases(services)
    origins = services.settings.cors_origins
    app = with_gateway(create_app(use_cases, origins), use_cases, origins)
    with listen("127.0.0.1", 0) as listener:
        url, token = url_of(listener), use_cases.auth.local_token()
        async with (
            serving(app, listener, services.settings.trusted_proxies),
            Api(url, token) as api,
        ):
            try:
                yield SimpleNamespace(url=url, token=token, api=api, feed=use_cases.feed)
            finally:
                await use_cases.feed.close()
