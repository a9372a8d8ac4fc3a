"""An executor's child processes: started on demand, reused, and killed to stop a handler."""

import asyncio
import contextlib
import contextvars
import ctypes
import multiprocessing
import signal
import socket
from collections.abc import Awaitable, Callable
from multiprocessing.process import BaseProcess
from time import monotonic

import msgspec

from taskflow.application.ports.handlers import ActiveAttempt
from taskflow.domain.attempts import Ending, Outcome, describe_exit, ended
from taskflow.domain.durations import format_ms
from taskflow.domain.jobs import Job
from taskflow.infrastructure.process_groups import Reaper, signal_group
from taskflow.runtime import child as inside
from taskflow.runtime.frames import FrameReader, frame
from taskflow.runtime.loops import wait_for_event

_TERM_GRACE = 1.0
# For the app's shutdown hooks, in a child that has nothing to unwind.
_EXIT_GRACE = 3.0
# A dead child's output is read at once, unless the log is backed up or a stray holds the socket.
_LAST_WORDS = 0.5
_IDLE_LIFETIME = 60.0
_FORK_SERVER_SET_UP = "taskflow.runtime.fork_server"
# After this many deaths in a row it is the app that kills them, and the attempt fails.
_STARTS = 3
# A dying fork server refuses connections for a moment before it is known to be dead.
_BETWEEN_STARTS = 0.25
# No run's timeout covers the start. This leaves room for an app that loads a large model.
START_LIMIT = 300.0


class DiedAtStart(ChildProcessError):
    pass


class Child:
    def __init__(
        self,
        process: BaseProcess,
        channel: socket.socket,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
        reaper: Reaper,
        warned: ctypes.c_bool,
    ) -> None:
        self.warned = warned
        """In shared memory, so a handler can look on every turn of a loop."""
        self._reader = reader
        self._replies = FrameReader[inside.Reply](inside.Reply)
        self._last_job: Job | None = None
        self.writer = writer
        self.pid = process.pid or 0
        self.exited = asyncio.Event()
        self.exit_code = 0
        self.idle_since = monotonic()
        self._process = process
        self._channel = channel
        self._reaper = reaper
        reaper.watch(self.pid)
        asyncio.get_running_loop().add_reader(process.sentinel, self._on_exit)

    def assign(self, attempt: ActiveAttempt) -> None:
        job = b"" if attempt.job is self._last_job else msgspec.json.encode(attempt.job)
        self._last_job = attempt.job
        self.warned.value = False
        self.writer.write(frame(inside.Assignment(attempt.claim, job)))

    def receive(self) -> Awaitable[inside.Reply | None]:
        return self._replies.receive(self._reader)

    def warn(self) -> None:
        self.warned.value = True

    def signal(self, number: signal.Signals) -> None:
        if not self.exited.is_set():
            signal_group(self.pid, number)

    async def follow(
        self, attempt: ActiveAttempt, room: Callable[[], Awaitable[None]], began: Callable[[], None]
    ) -> Ending | None:
        """Pass on what the handler writes, until it ends or its process does."""
        while reply := await self.receive():
            if isinstance(reply, inside.Ended):
                return reply.ending
            if isinstance(reply, inside.Wrote):
                attempt.write(reply.stream, reply.text, reply.level)
                await room()
            elif isinstance(reply, inside.Progressed):
                attempt.report(reply.progress)
            elif isinstance(reply, inside.Began):
                began()
            elif isinstance(reply, inside.Asked):
                attempt.must_stop()
        return None

    async def end(self, *, is_busy: bool) -> None:
        # On the socket, since the writer would do it only after the signal.
        with contextlib.suppress(OSError):
            self._channel.shutdown(socket.SHUT_WR)
        if is_busy:
            self.signal(signal.SIGTERM)
        if not await wait_for_event(self.exited, _TERM_GRACE if is_busy else _EXIT_GRACE):
            self.signal(signal.SIGKILL)
            await self.exited.wait()

    def _on_exit(self) -> None:
        asyncio.get_running_loop().remove_reader(self._process.sentinel)
        self.signal(signal.SIGKILL)  # Whatever it started goes with it.
        self._process.join()
        self.exit_code = self._process.exitcode or 0
        self._process.close()
        self._reaper.forget(self.pid)
        self.exited.set()


class ChildPool:
    def __init__(self, prepare: inside.Prepare, reaper: Reaper) -> None:
        """Each child calls `prepare` to import the app, and so shares no connection with others."""
        self._prepare = prepare
        self._reaper = reaper
        self._context = multiprocessing.get_context("forkserver")
        preloaded = [_FORK_SERVER_SET_UP, inside.__name__, prepare.__module__]
        self._context.set_forkserver_preload(preloaded)
        self._forking = asyncio.Lock()
        self._has_fork_server = False
        self._idle: list[Child] = []

    async def acquire(self) -> Child:
        while self._idle:
            if not (child := self._idle.pop()).exited.is_set():
                return child
            child.writer.close()
        starting = asyncio.create_task(self._start(), context=contextvars.Context())
        try:
            return await asyncio.shield(starting)
        except asyncio.CancelledError:
            starting.add_done_callback(self._keep_for_later)
            raise

    async def run(
        self,
        child: Child,
        attempt: ActiveAttempt,
        room: Callable[[], Awaitable[None]],
        began: Callable[[], None],
    ) -> Ending:
        child.assign(attempt)
        try:
            if ending := await child.follow(attempt, room, began):
                child.idle_since = monotonic()
                self._idle.append(child)
                return ending
        except asyncio.CancelledError:
            # What the handler writes as it unwinds belongs in its log too.
            following = asyncio.create_task(child.follow(attempt, room, began))
            await child.end(is_busy=True)
            await asyncio.wait([following], timeout=_LAST_WORDS)
            following.cancel()
            child.writer.close()
            raise
        await self._discard(child)
        return ended(Outcome.LOST, f"its process {describe_exit(child.exit_code)}")

    async def retire_idle(self, older_than: float = _IDLE_LIFETIME) -> None:
        old = [child for child in self._idle if child.idle_since <= monotonic() - older_than]
        self._idle = self._idle[len(old) :]
        await asyncio.gather(*map(self._discard, old))

    async def _discard(self, child: Child) -> None:
        await child.end(is_busy=False)
        child.writer.close()

    async def _start(self) -> Child:
        """No handler has run in a process that dies as it starts, so no run should pay for it."""
        for _ in range(_STARTS - 1):
            with contextlib.suppress(DiedAtStart, ConnectionError, EOFError):
                return await self._start_once()
            await asyncio.sleep(_BETWEEN_STARTS)
        return await self._start_once()

    async def _start_once(self) -> Child:
        ours, theirs = socket.socketpair()
        warned = self._context.RawValue(ctypes.c_bool)
        process = self._context.Process(target=inside.serve, args=(theirs, self._prepare, warned))
        reader, writer = await asyncio.open_unix_connection(sock=ours)
        with theirs, contextlib.ExitStack() as unless_forked:
            unless_forked.callback(writer.close)
            await self._fork(process)
            unless_forked.pop_all()
        child = Child(process, ours, reader, writer, self._reaper, warned)
        try:
            reply = await asyncio.wait_for(child.receive(), START_LIMIT)
        except TimeoutError:
            reply = inside.Started(f"the app did not load within {format_ms(START_LIMIT * 1000)}")
        # When the fork server dies, its children count as exited, and could not be stopped.
        if reply == inside.Started() and not child.exited.is_set():
            return child
        await self._discard(child)
        if isinstance(reply, inside.Started) and reply.refusal:
            raise ChildProcessError(f"a new process could not start: {reply.refusal}")
        raise DiedAtStart(f"a new process {describe_exit(child.exit_code)} as it started")

    async def _fork(self, process: BaseProcess) -> None:
        async with self._forking:
            if self._has_fork_server:
                # On the loop, since multiprocessing is not safe across threads.
                process.start()
            else:
                # This one waits for the server's imports, and has no other child to race with.
                await asyncio.to_thread(process.start)
                self._has_fork_server = True

    def _keep_for_later(self, starting: asyncio.Task[Child]) -> None:
        if not starting.cancelled() and not starting.exception():
            self._idle.append(starting.result())
