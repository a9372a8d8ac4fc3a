"""An executor, as its supervisor sees it."""

import asyncio
import contextlib
import signal
import socket
import subprocess
from collections.abc import Callable, Mapping, Sequence
from time import monotonic

from taskflow.domain.attempts import describe_exit
from taskflow.infrastructure.process_groups import Reaper, groups_in, signal_group
from taskflow.runtime.frames import FrameReader
from taskflow.runtime.reports import Logged, Message, Pulse, Ready

# Its runs are recovered only after this, so it is short.
_ORPHAN_GRACE = 1.0


class ExecutorProcess:
    def __init__(
        self, process: asyncio.subprocess.Process, channel: socket.socket, reaper: Reaper
    ) -> None:
        self.pid = process.pid
        self.ready: Ready | None = None
        self.refusal: str | None = None
        self.running = 0
        self.stalled: list[str] = []
        self.missed_pulses = 0
        """Counted, not timed: a supervisor that was frozen itself has missed nothing."""
        self.spoke = asyncio.Event()
        """Set once it is ready, or will never be."""
        self.exited = asyncio.Event()
        self.is_retiring = False
        self.on_logged: Callable[[Logged], None] = lambda _: None
        self._process = process
        self._reaper = reaper
        self._kill_reason: str | None = None
        reaper.watch(self.pid)
        self._listener = asyncio.create_task(self._listen(channel))

    @classmethod
    async def start(
        cls, command: Sequence[str], environment: Mapping[str, str], reaper: Reaper
    ) -> "ExecutorProcess":
        ours, theirs = socket.socketpair()
        with theirs:
            # In a session of its own, so that Ctrl-C reaches it only through the supervisor.
            process = await asyncio.create_subprocess_exec(
                *command,
                str(theirs.fileno()),
                env=environment,
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        return cls(process, ours, reaper)

    async def wait(self) -> str:
        """Until it has gone, with all that it started. Returns how it ended."""
        code = await self._process.wait()
        signal_group(self.pid, signal.SIGKILL)
        if code:
            await self._outlast_orphans()
        self._reaper.forget(self.pid)
        self.exited.set()
        await asyncio.wait([self._listener], timeout=0.5)
        self._listener.cancel()
        return self._kill_reason or describe_exit(code)

    def retire(self, *, hurry: bool = False) -> None:
        self.is_retiring = True
        if self.ready is None:
            self.kill("was stopped before it was ready")
        elif self._process.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                self._process.send_signal(signal.SIGQUIT if hurry else signal.SIGTERM)

    def kill(self, reason: str) -> None:
        if self._process.returncode is None:
            self._kill_reason = reason
            signal_group(self.pid, signal.SIGKILL)

    async def _outlast_orphans(self) -> None:
        """Its reaper is ending its handlers and commands. None may overlap its own retry."""
        deadline = monotonic() + _ORPHAN_GRACE
        while (groups := groups_in(self.pid)) and monotonic() < deadline:  # noqa: ASYNC110
            await asyncio.sleep(0.02)
        for group in groups:
            signal_group(group, signal.SIGKILL)

    async def _listen(self, channel: socket.socket) -> None:
        reader, writer = await asyncio.open_unix_connection(sock=channel)
        messages = FrameReader[Message](Message)
        try:
            while message := await messages.receive(reader):
                if isinstance(message, Logged):
                    self.on_logged(message)
                    continue
                self.missed_pulses = 0
                if isinstance(message, Pulse):
                    self.running, self.stalled = message.running, message.stalled
                    if message.is_stuck:
                        self.kill("was killed, since a handler went on after it was stopped")
                elif isinstance(message, Ready):
                    self.ready = message
                    self.spoke.set()
                else:
                    self.refusal = message.reason
        finally:
            writer.close()
            self.spoke.set()
