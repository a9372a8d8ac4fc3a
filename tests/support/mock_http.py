"""A loopback HTTP server that records what it receives and answers as it is told."""

import contextlib
import json
import threading
from collections import defaultdict
from collections.abc import Iterable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from tests.support.waiting import eventually


class Request(NamedTuple):
    method: str
    target: str
    headers: dict[str, str]
    body: bytes

    def json(self):
        return json.loads(self.body)


class Answer(NamedTuple):
    status: int = 200
    body: bytes | Iterable[bytes] = b""
    """Chunks are sent until they, or the connection, end."""
    headers: dict[str, str] | None = None
    reason: str | None = None


def echo(request, status=200):
    return Answer(status, json.dumps([request.target, request.headers]).encode())


class MockHttp(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, address="127.0.0.1"):
        super().__init__((address, 0), _Handler)
        self.url = f"http://{address}:{self.server_port}"
        self.connections = 0
        self.requests = []
        self._answers = defaultdict(lambda: [Answer()])

    def on(self, path, *answers):
        """The path's URL. Answers are given in turn, and the last one for ever.

        Each is an `Answer`, raw bytes to send before hanging up, or a function from the request
        to either.
        """
        self._answers[path] = list(answers) or [Answer()]
        return self.url + path

    async def received(self, count=1):
        await eventually(lambda: len(self.requests) >= count)
        return self.requests

    def answer_to(self, request):
        self.requests.append(request)
        answers = self._answers[request.target.partition("?")[0]]
        answer = answers.pop(0) if len(answers) > 1 else answers[0]
        return answer(request) if callable(answer) else answer

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.connections += 1
        with contextlib.suppress(ConnectionError):
            super().handle()

    def _serve(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        answer = self.server.answer_to(Request(self.command, self.path, headers, body))
        if isinstance(answer, bytes):
            self.close_connection = True
            self.wfile.write(answer)
            return
        is_whole = isinstance(answer.body, bytes)
        framing = {"content-length": len(answer.body)} if is_whole else {"connection": "close"}
        self.send_response_only(answer.status, answer.reason)
        for name, value in (framing | (answer.headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        for chunk in [answer.body] if is_whole else answer.body:
            self.wfile.write(chunk)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = _serve  # noqa: N815
