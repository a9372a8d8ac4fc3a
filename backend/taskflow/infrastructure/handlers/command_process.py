"""A running command: its process group, and the two pipes that it writes to."""

import asyncio
import contextlib
import os
import signal
import subprocess
from collections.abc import Callable, Mapping, Sequence
from time import monotonic
from typing import IO

from taskflow.domain.logs import Stream
from taskflow.infrastructure.handlers.command_output import CommandOutput
from taskflow.infrastructure.process_groups import Reaper, signal_group

_READ_SIZE = 65_536
# The most that Linux lets a process make its pipe hold.
_FULLEST_PIPE = 1024 * 1024
_FIRST_PAUSE = 0.001
_LONGEST_PAUSE = 0.25
# For what outlives the command to finish writing, such as the `tee` in `exec > >(tee log)`.
_LINGER = 1.0
# SIGKILL is at once, except for a process that is stuck in the kernel.
_KILL_WAIT = 0.5


class CommandProcess:
    """A command's exit closes its pipes, which prompts a look at whether it has exited.

    Looks on a timer cover the children that keep them open. So waiting takes no thread, no
    SIGCHLD (which is uvloop's), and nothing that only one kernel has.
    """

    def __init__(
        self,
        arguments: Sequence[str],
        environment: Mapping[str, str],
        directory: str | None,
        stdin: IO[bytes] | None,
        output: CommandOutput,
        reaper: Reaper,
    ) -> None:
        self._output = output
        self._reaper = reaper
        self._loop = asyncio.get_running_loop()
        self._pipes: dict[int, Stream] = {}
        self._held_back: dict[int, asyncio.Task[None]] = {}
        self._nap: asyncio.Future[None] | None = None
        write_ends: list[int] = []
        try:
            for stream in ("stdout", "stderr"):
                read_end, write_end = os.pipe()
                self._pipes[read_end] = stream
                write_ends.append(write_end)
            # Popen uses vfork. The event loop's own spawn would copy the whole executor.
            self._process = reaper.start(
                lambda: subprocess.Popen(
                    arguments,
                    env=environment,
                    cwd=directory,
                    stdin=stdin or subprocess.DEVNULL,
                    stdout=write_ends[0],
                    stderr=write_ends[1],
                    process_group=0,
                )
            )
        except BaseException:
            for pipe in self._pipes:
                os.close(pipe)
            raise
        finally:
            for pipe in write_ends:
                os.close(pipe)
        for pipe in self._pipes:
            os.set_blocking(pipe, False)
            self._loop.add_reader(pipe, self._read, pipe)

    async def wait(self) -> int:
        """The return code. However the wait ends, the whole group has gone by then."""
        try:
            await self._until(self._has_exited, first_pause=_LONGEST_PAUSE)
            await self._until(lambda: not self._pipes, _LINGER)
        finally:
            try:
                await self._end_group()
            finally:
                self._release()
                await self._output.close()
        return self._process.returncode

    def _has_exited(self) -> bool:
        return self._process.poll() is not None

    def _is_gone(self) -> bool:
        return self._has_exited() and not signal_group(self._process.pid, 0)

    async def _end_group(self) -> None:
        if self._is_gone():
            return
        group = self._process.pid
        signal_group(group, signal.SIGTERM)
        signal_group(group, signal.SIGCONT)  # A stopped process would not see the first.
        try:
            await self._until(self._is_gone, self._reaper.grace)
        finally:
            signal_group(group, signal.SIGKILL)
            self._process.kill()  # It may have left its group.
            await self._until(self._is_gone, _KILL_WAIT)

    def _release(self) -> None:
        """What has left the group may hold a pipe for ever, so only what is there now is read."""
        self._reaper.forget(self._process.pid)
        for waiting in self._held_back.values():
            waiting.cancel()
        for pipe, stream in list(self._pipes.items()):
            with contextlib.suppress(BlockingIOError):
                self._output.write(stream, os.read(pipe, _FULLEST_PIPE))
            self._close(pipe)

    async def _until(
        self,
        is_done: Callable[[], bool],
        timeout: float = float("inf"),
        first_pause: float = _FIRST_PAUSE,
    ) -> None:
        deadline = monotonic() + timeout
        pause = first_pause
        while not is_done() and (left := deadline - monotonic()) > 0:
            had_pipes = bool(self._pipes)
            self._nap = self._loop.create_future()
            timer = self._loop.call_later(min(pause, left), self._wake)
            try:
                await self._nap
            finally:
                timer.cancel()
            # The pipes close a moment before the exit shows.
            has_just_closed = had_pipes and not self._pipes
            pause = _FIRST_PAUSE if has_just_closed else min(pause * 2, _LONGEST_PAUSE)

    def _wake(self) -> None:
        if self._nap and not self._nap.done():
            self._nap.set_result(None)

    def _read(self, pipe: int) -> None:
        try:
            data = os.read(pipe, _READ_SIZE)
        except BlockingIOError:
            return
        if data:
            self._loop.remove_reader(pipe)
            self._output.write(self._pipes[pipe], data)
            self._held_back[pipe] = self._loop.create_task(self._read_on(pipe))
        else:
            self._close(pipe)

    async def _read_on(self, pipe: int) -> None:
        await self._output.room()
        self._loop.add_reader(pipe, self._read, pipe)

    def _close(self, pipe: int) -> None:
        self._loop.remove_reader(pipe)
        os.close(pipe)
        del self._pipes[pipe]
        if not self._pipes:
            self._wake()
