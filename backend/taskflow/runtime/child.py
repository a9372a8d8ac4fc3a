"""The inside of a child process, which runs one handler at a time and can simply be killed."""

import asyncio
import contextvars
import ctypes
import os
import signal
import socket
import threading
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, ExitStack, suppress
from time import monotonic
from typing import BinaryIO, TypeAlias

import msgspec

from taskflow.application.ports.handlers import Handler
from taskflow.domain.attempts import Ending, ending_from, failure_from
from taskflow.domain.errors import TaskFlowError
from taskflow.domain.jobs import Job
from taskflow.domain.logs import Stream
from taskflow.domain.payloads import clean_text
from taskflow.domain.progress import Progress
from taskflow.domain.settlement import Claim
from taskflow.infrastructure.tracing import continue_trace
from taskflow.runtime.capture import current_attempt
from taskflow.runtime.frames import FrameReader, frame
from taskflow.runtime.loops import run_past_exits

_LONGEST_WRITE = 256 * 1024
_PROGRESS_INTERVAL = 0.1

Prepare: TypeAlias = Callable[
    [asyncio.AbstractEventLoop], AbstractContextManager[Mapping[str, Handler]]
]
"""Imports the app and starts it up on this loop. Leaving the context shuts it down."""


class Assignment(msgspec.Struct, array_like=True):
    claim: Claim
    job: bytes
    """As JSON, which unlike msgpack holds any integer. Empty if it is the same as last time."""


class Started(msgspec.Struct, array_like=True, tag=True):
    refusal: str | None = None


class Began(msgspec.Struct, array_like=True, tag=True):
    """The handler is being called. Sent only for a run under limits, whose rate counts from it."""


class Progressed(msgspec.Struct, array_like=True, tag=True):
    progress: Progress


class Asked(msgspec.Struct, array_like=True, tag=True):
    """The handler looks whether it must stop."""


class Wrote(msgspec.Struct, array_like=True, tag=True):
    stream: Stream
    text: str
    level: str | None


class Ended(msgspec.Struct, array_like=True, tag=True):
    ending: Ending


Reply: TypeAlias = Started | Began | Wrote | Progressed | Asked | Ended


class _Stopped(BaseException):
    """Unwinds the handler, so that its `finally` blocks run."""


class _Attempt:
    def __init__(
        self, claim: Claim, job: Job, send: Callable[[object], None], warned: ctypes.c_bool
    ) -> None:
        self.claim = claim
        self.job = job
        self.is_over = False
        self._send = send
        self._warned = warned
        self._has_asked = False
        self._latest: Progress | None = None
        self._next_report = 0.0
        self._reporter: threading.Timer | None = None
        self._reporting = threading.RLock()

    def must_stop(self) -> bool:
        if not (self._has_asked or self.is_over):
            self._has_asked = True
            self._send(Asked())
        return self.is_over or self._warned.value

    def report(self, progress: Progress) -> None:
        with self._reporting:
            self._latest = progress
            if self._reporter:
                return
            if (wait := self._next_report - monotonic()) <= 0:
                self._send_latest()
            else:
                self._reporter = threading.Timer(wait, self._send_latest)
                self._reporter.daemon = True
                self._reporter.start()

    def close(self) -> None:
        with self._reporting:
            self.is_over = True

    def _send_latest(self) -> None:
        with self._reporting, suppress(ConnectionError):
            self._reporter, self._next_report = None, monotonic() + _PROGRESS_INTERVAL
            if self._latest and not self.is_over:
                self._send(Progressed(self._latest))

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


def serve(channel: socket.socket, prepare: Prepare, warned: ctypes.c_bool) -> None:
    # A group of its own, so that stopping it stops whatever the handler started.
    os.setpgid(0, 0)
    channel.set_inheritable(False)
    send = _Sender(channel)

    def stop_if_dismissed(*_: object) -> None:
        if _is_dismissed(channel):
            send.stop_between_frames()

    with asyncio.Runner() as runner, channel.makefile("rb") as incoming, ExitStack() as app:
        try:
            handlers = app.enter_context(prepare(runner.get_loop()))
        except TaskFlowError as error:
            send(Started(clean_text(str(error))))
            return
        # After the app, which may have set a handler of its own.
        signal.signal(signal.SIGTERM, stop_if_dismissed)
        os.register_at_fork(after_in_child=lambda: signal.signal(signal.SIGTERM, signal.SIG_DFL))
        try:
            send(Started())
            try:
                _work(incoming, handlers, send, warned, runner)
            finally:
                # A stop that comes after the handler has ended must spare the shutdown hooks.
                signal.signal(signal.SIGTERM, lambda *_: None)
        except (_Stopped, ConnectionError):
            # An async handler unwinds before what it uses is shut down.
            runner.run(_cancel_other_tasks())


def _work(
    incoming: BinaryIO,
    handlers: Mapping[str, Handler],
    send: _Sender,
    warned: ctypes.c_bool,
    runner: asyncio.Runner,
) -> None:
    reader = FrameReader[Assignment](Assignment)
    decode_job = msgspec.json.Decoder(Job).decode
    while assignment := reader.read(incoming):
        if assignment.job:
            job = decode_job(assignment.job)
        attempt = _Attempt(assignment.claim, job, send, warned)
        handler = handlers[attempt.job.handler]
        if attempt.claim.slot is not None:
            send(Began())
        ending = contextvars.copy_context().run(_execute, handler, attempt, runner)
        attempt.close()
        send(Ended(ending))


async def _cancel_other_tasks() -> None:
    tasks = asyncio.all_tasks() - {asyncio.current_task()}
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


def _execute(handler: Handler, attempt: _Attempt, runner: asyncio.Runner) -> Ending:
    current_attempt.set(attempt)
    try:
        continue_trace(attempt.claim)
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
