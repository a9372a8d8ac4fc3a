"""Stands between a process and one of the test's servers, and loses or delays what they say."""

import asyncio
import contextlib
import math
import re
import tempfile
import threading
from pathlib import Path

# Postgres is sent a statement's text once, with a name. Its arguments come later, under that name.
_PARSE = re.compile(rb"P....(__asyncpg\w+)\0([^\0]+)\0", re.DOTALL)


class Trap:
    """Springs once, on a request that holds the marker and, if one is given, runs the statement."""

    def __init__(self, fault, marker, statement):
        self.marker = marker
        self.statement = statement
        self.fault = fault
        self.sprung = threading.Event()
        self.released = threading.Event()
        self.answered = threading.Event()


class Proxy:
    def __init__(self, server, url, keepalive=math.inf):
        """For `keepalive` seconds, the server does not learn that a silenced client has gone."""
        self._upstream = server.socket_path
        # Not under pytest's folder, whose path is too long for a socket.
        self._folder = tempfile.TemporaryDirectory(dir="/tmp")
        self.url = url.replace(str(self._upstream.parent), self._folder.name)
        self._links = set()
        self._is_silent = False
        self._trap = None
        self._keepalive = keepalive
        self._listening = threading.Event()
        self._closed = threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve()))

    def __enter__(self):
        self._thread.start()
        self._listening.wait()
        return self

    def __exit__(self, *_):
        self._closed.set()
        self._thread.join()
        self._folder.cleanup()

    def go_silent(self):
        """Every connection stays open and never carries another byte."""
        self._is_silent = True
        for link in list(self._links):
            link.is_silent = True

    def recover(self):
        """Only new connections work."""
        self._is_silent = False

    def trap(self, fault, marker, statement=None):
        """The faults are "cut the reply", "swallow the reply" and "hold the request"."""
        self._trap = Trap(fault, marker, statement)
        return self._trap

    async def _serve(self):
        path = Path(self._folder.name) / self._upstream.name
        server = await asyncio.start_unix_server(self._connect, path)
        self._listening.set()
        await _until_set(self._closed)
        server.close()

    async def _connect(self, reader, writer):
        link = _Link(self._is_silent)
        self._links.add(link)
        with contextlib.ExitStack() as stack, contextlib.suppress(OSError, asyncio.CancelledError):
            stack.callback(self._links.discard, link)
            stack.callback(writer.transport.abort)
            replies, upstream = await asyncio.open_unix_connection(self._upstream)
            stack.callback(upstream.transport.abort)
            stack.callback(asyncio.create_task(link.carry_replies(replies, writer)).cancel)
            await link.carry_requests(reader, upstream, lambda: self._trap)
            if link.is_silent:
                await asyncio.sleep(self._keepalive)


class _Link:
    def __init__(self, is_silent):
        self.is_silent = is_silent
        self._statement_names = {}
        self._sprung = None

    async def carry_requests(self, reader, upstream, current_trap):
        while request := await reader.read(1 << 20):
            if parsed := _PARSE.match(request):
                self._statement_names[parsed[2].decode()] = parsed[1]
            if (trap := current_trap()) and self._springs(trap, request):
                self._sprung = trap
                trap.sprung.set()
                if trap.fault == "hold the request":
                    await _until_set(trap.released)
                    upstream.write(request)
                    await _until_set(trap.answered)
                    continue
            if not self.is_silent:
                upstream.write(request)

    async def carry_replies(self, replies, writer):
        with contextlib.suppress(OSError):
            while reply := await replies.read(1 << 20):
                if trap := self._sprung:
                    trap.answered.set()
                    if trap.fault == "cut the reply":
                        break
                    self.is_silent = True
                if not self.is_silent and not writer.is_closing():
                    writer.write(reply)
        if not self.is_silent:
            writer.close()

    def _springs(self, trap, request):
        if trap.sprung.is_set() or self._sprung:
            return False
        if trap.statement:
            name = self._statement_names.get(trap.statement)
            if not (name and request.startswith(b"B") and name in request):
                return False
        return trap.marker in request


async def _until_set(event):
    while not event.is_set():  # noqa: ASYNC110
        await asyncio.sleep(0.02)
