"""Where a command's output goes: masked, into its run's log and its queue's file."""

import asyncio
import codecs
import contextlib
import os
from collections import defaultdict
from collections.abc import Collection

from taskflow.application.coalescer import Coalescer
from taskflow.application.ports.handlers import LocalAttempt
from taskflow.domain.errors import TaskFlowError
from taskflow.domain.logs import Stream
from taskflow.domain.masking import Masker
from taskflow.domain.progress import ProgressLines

# Bytes that are not UTF-8 reach the file as they were. The log replaces them.
_KEEPING_BYTES = "surrogateescape"
_Decoder = codecs.getincrementaldecoder("utf-8")
_STDOUT = 1
_FILE_BACKLOG = 1024 * 1024
# How long a file that does not take its output may hold up a command that was stopped.
_STOPPED_FLUSH = 0.5


class CommandOutput:
    @classmethod
    async def open(cls, attempt: LocalAttempt, secrets: Collection[str]) -> "CommandOutput":
        path = attempt.queue.output if attempt.queue else None
        return cls(attempt, secrets, await _OutputFile.open(path, attempt) if path else None)

    def __init__(
        self, attempt: LocalAttempt, secrets: Collection[str], file: "_OutputFile | None"
    ) -> None:
        self._attempt = attempt
        self._secrets = secrets
        self._file = file
        self._streams: dict[Stream, tuple[codecs.IncrementalDecoder, Masker]] = {}
        self._progress: defaultdict[Stream, ProgressLines] = defaultdict(ProgressLines)

    def write(self, stream: Stream, data: bytes) -> None:
        if stream not in self._streams:
            self._streams[stream] = _Decoder(_KEEPING_BYTES), Masker(self._secrets)
        decoder, masker = self._streams[stream]
        self._pass_on(stream, masker.feed(decoder.decode(data)))

    async def room(self) -> None:
        await self._attempt.room_in_log()
        if self._file:
            await self._file.pending.room()

    async def close(self) -> None:
        task = asyncio.current_task()
        was_stopped = bool(task and task.cancelling())
        for stream, (decoder, masker) in self._streams.items():
            self._pass_on(stream, masker.feed(decoder.decode(b"", final=True)))
            if not was_stopped:  # Else what is held back may be the first half of a secret.
                self._pass_on(stream, masker.finish())
        if self._file:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_STOPPED_FLUSH if was_stopped else None):
                    await self._file.pending.flush()

    def _pass_on(self, stream: Stream, text: str) -> None:
        if text:
            self._attempt.write(stream, text)
            if progress := self._progress[stream].feed(text):
                self._attempt.report(progress)
            if self._file:
                data = text.encode(errors=_KEEPING_BYTES)
                self._file.pending.post(data, len(data))


class _OutputFile:
    """Written from a thread, since it may block, and opened each time, since it may be rotated."""

    @classmethod
    async def open(cls, path: str, attempt: LocalAttempt) -> "_OutputFile":
        file = cls(path, attempt)
        if problem := await asyncio.to_thread(file._append, b""):
            raise TaskFlowError(problem)
        return file

    def __init__(self, path: str, attempt: LocalAttempt) -> None:
        self.pending: Coalescer[bytes, None] = Coalescer(
            self._send, batch_size=_FILE_BACKLOG, capacity=_FILE_BACKLOG
        )
        self._path = path
        self._attempt = attempt
        self._has_failed = False

    async def _send(self, chunks: list[bytes]) -> None:
        problem = await asyncio.to_thread(self._append, b"".join(chunks))
        # The command is under way, and its log has the output, so it goes on.
        if problem and not self._has_failed:
            self._has_failed = True
            self._attempt.write("system", f"[{problem}]\n", "warning")

    def _append(self, data: bytes) -> str | None:
        """Returns what went wrong."""
        is_own = self._path == "-"
        target = _STDOUT if is_own else os.path.expanduser(self._path)  # noqa: PTH111
        try:
            with open(target, "ab", closefd=not is_own) as file:
                file.write(data)
        except OSError as error:
            return f"cannot append to the queue's output {self._path!r}: {error.strerror}"
        return None
