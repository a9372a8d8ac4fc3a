"""The life of one server process, common to Postgres and Redis."""

import signal
import subprocess
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from taskflow.domain.errors import StartupError
from taskflow.infrastructure.embedded.account import server_account
from taskflow.infrastructure.embedded.downloads import Report
from taskflow.infrastructure.embedded.leftovers import end_leftovers
from taskflow.infrastructure.embedded.logs import ServerLog

# Replaying a full write-ahead log on a slow disk takes minutes. A server that exits fails at once.
START_SECONDS = 600
STOP_SECONDS = 30
POLL_SECONDS = 0.003


class ServerProcess(ABC):
    title: str
    setting: str
    programs: tuple[str, ...]
    stop_signal: signal.Signals
    crash_signal: signal.Signals

    def __init__(self, home: Path, sockets: Path, report: Report) -> None:
        self._home = home
        self._sockets = sockets
        self._report = report
        self._log = ServerLog(home / "logs" / f"{self.title.lower()}.log")
        self._process: subprocess.Popen[bytes] | None = None
        self._wanted = False
        self._mutex = threading.RLock()  # `revive` is called from another thread.

    @property
    @abstractmethod
    def url(self) -> str: ...

    @property
    @abstractmethod
    def socket_path(self) -> Path: ...

    @abstractmethod
    def _launch(self) -> subprocess.Popen[bytes]: ...

    @abstractmethod
    def _is_ready(self) -> bool: ...

    @property
    def pid(self) -> int | None:
        """None unless the server is running."""
        process = self._process
        return process.pid if process and process.poll() is None else None

    def start(self) -> None:
        with self._mutex:
            self.launch()
            self.wait_until_ready()

    def launch(self) -> None:
        """The first half of `start`, so that two servers can come up side by side."""
        with self._mutex, self._explained():
            if self.pid is None:
                self.end_leftovers()
                self._process = self._launch()
                self._wanted = True

    def wait_until_ready(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        with self._mutex, self._explained():
            while not self._is_ready():
                if self.pid is None:
                    raise self._failure(self._log.launch_failure())
                if time.monotonic() > deadline:
                    self.kill()
                    raise self._failure(f"not ready after {START_SECONDS} s")
                time.sleep(POLL_SECONDS)

    def stop(self) -> None:
        """Shut down cleanly. `revive` leaves a stopped server alone."""
        with self._mutex:
            self._wanted = False
            self._end(self.stop_signal)
            self._process = None

    def kill(self) -> None:
        """Crash, with no chance to save anything. `revive` brings the server back."""
        with self._mutex:
            self._end(self.crash_signal)

    def revive(self) -> None:
        with self._mutex, self._explained():
            if not self._wanted:
                return
            if self.pid is None:
                self._report(f"{self.title} stopped unexpectedly; starting it again")
                self.start()
            self._log.trim()

    def _spawn(
        self, command: Sequence[str | Path], pass_fds: Sequence[int] = ()
    ) -> subprocess.Popen[bytes]:
        with self._log.open_for_launch() as log:
            return subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=pass_fds,
                start_new_session=True,  # Ctrl-C must not reach it while the workers drain.
                **server_account().process_options(),
            )

    def _end(self, signal_number: signal.Signals) -> None:
        if self._process is None:
            return
        self._process.send_signal(signal_number)
        self._process.send_signal(signal.SIGCONT)  # A suspended process would never act on it.
        try:
            self._process.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        if self._process.returncode != 0:
            self.end_leftovers()

    def end_leftovers(self) -> None:
        end_leftovers(self.programs, server_account().uid, self._sockets.name, self.crash_signal)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StartupError(
                f"{self.title} cannot run ({error}): fix that, or set {self.setting}."
            ) from error

    def _failure(self, cause: str) -> StartupError:
        return StartupError(
            f"{self.title} did not start ({cause}): see {self._log.path}, or set {self.setting}."
        )
