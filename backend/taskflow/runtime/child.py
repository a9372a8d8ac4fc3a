"""The inside of a child process, which runs one handler at a time and can simply be killed."""

import asyncio
import contextvars
import os
import signal
import socket
import threading
from collections.abc import Callable, Mapping

import msgspec

from taskflow.application.ports.handlers import Handler
from taskflow.domain.attempts import Ending, ending_from, failure_from
from taskflow.domain.jobs import Job
from taskflow.domain.logs import Stream
from taskflow.domain.payloads import clean_text
from taskflow.domain.settlement import Claim
from taskflow.runtime.capture import current_attempt
from taskflow.runtime.frames import FrameReader, frame
from taskflow.runtime.loops import run_past_exits

_LONGEST_WRITE = 256 * 1024


class Assignment(msgspec.Struct, array_like=True):
    claim: Claim
    job: bytes
    """As JSON, which unlike msgpack holds any integer."""


class Started(msgspec.Struct, array_like=True, tag=True):
    pass


class Wrote(msgspec.Struct, array_like=True, tag=True):
    stream: Stream
    text: str
    level: str | None


class Ended(msgspec.Struct, array_like=True, tag=True):
    ending: Ending


class _Stopped(BaseException):
    """Unwinds the handler, so that its `finally` blocks run."""


class _Attempt:
    def __init__(self, claim: Claim, job: Job, send: Callable[[object], None]) -> None:
        self.claim = claim
        self.job = job
        self.is_over = False
        self._send = send

    def write(self, stream: Stream, text: str, level: str | None = None) -> None:
        # A thread that outlives its attempt must not write into the next one's log.
        for start in range(0, 0 if self.is_over else len(text), _LONGEST_WRITE):
            self._send(Wrote(stream, clean_text(text[start : start + _LONGEST_WRITE]), level))


class _Sender:
    """Sends whole frames. A stop in the middle of one would garble all that follows it."""

    def __init__(self, channel: socket.socket) -> None:
        self._channel = channel
        self._lock = threading.RLock()
        self._busy_thread: int | None = None
        self._must_stop = False

    def __call__(self, message: object) -> None:
        with self._lock:
            self._busy_thread = threading.get_ident()
            try:
                self._channel.sendall(frame(message))
            finally:
                self._busy_thread = None
            if self._must_stop:
                self._must_stop = False
                raise _Stopped

    def stop_between_frames(self) -> None:
        if self._busy_thread != threading.get_ident():
            raise _Stopped
        self._must_stop = True


def serve(channel: socket.socket, prepare: Callable[[], Mapping[str, Handler]]) -> None:
    # A group of its own, so that stopping it stops whatever the handler started.
    os.setpgid(0, 0)
    channel.set_inheritable(False)
    handlers = prepare()
    send = _Sender(channel)

    def stop_if_dismissed(*_: object) -> None:
        if _is_dismissed(channel):
            send.stop_between_frames()

    signal.signal(signal.SIGTERM, stop_if_dismissed)
    os.register_at_fork(after_in_child=lambda: signal.signal(signal.SIGTERM, signal.SIG_DFL))
    reader = FrameReader[Assignment](Assignment)
    decode_job = msgspec.json.Decoder(Job).decode
    with asyncio.Runner() as runner, channel.makefile("rb") as incoming:
        try:
            send(Started())
            while assignment := reader.read(incoming):
                attempt = _Attempt(assignment.claim, decode_job(assignment.job), send)
                handler = handlers[attempt.job.handler]
                ending = contextvars.copy_context().run(_execute, handler, attempt, runner)
                attempt.is_over = True
                send(Ended(ending))
        except (_Stopped, ConnectionError):
            pass


def _execute(handler: Handler, attempt: _Attempt, runner: asyncio.Runner) -> Ending:
    current_attempt.set(attempt)
    try:
        returned = handler.call(attempt)
        if handler.is_async:
            returned = run_past_exits(runner.get_loop(), returned)  # type: ignore[arg-type]
        return ending_from(returned)
    except _Stopped:
        raise
    except BaseException as error:
        return failure_from(error)


def _is_dismissed(channel: socket.socket) -> bool:
    """An executor hangs up first. Any other SIGTERM is meant for the worker, which will drain."""
    try:
        return not channel.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT)
    except BlockingIOError:
        return False
    except ConnectionError:
        return True
