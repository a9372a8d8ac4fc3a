"""The embedded Redis or Valkey. It keeps nothing: Postgres can always refill it."""

import signal
import subprocess
from functools import cached_property
from pathlib import Path

from taskflow.infrastructure.embedded.binaries import find_redis
from taskflow.infrastructure.embedded.process import ServerProcess
from taskflow.infrastructure.embedded.sockets import is_listening


class EmbeddedRedis(ServerProcess):
    title = "Redis"
    setting = "TASKFLOW_REDIS_URL"
    programs = ("valkey-server", "redis-server")
    # It has nothing to save, and would take up to 100 ms to act on SIGTERM.
    stop_signal = crash_signal = signal.SIGKILL

    @property
    def url(self) -> str:
        return f"unix://{self.socket_path}"

    @property
    def socket_path(self) -> Path:
        return self._sockets / "redis.sock"

    @cached_property
    def _program(self) -> Path:
        return find_redis(self._report)

    def _launch(self) -> subprocess.Popen[bytes]:
        settings = {
            "port": "0",
            # Redis shows this path in its process title, which is how a leftover is known.
            "unixsocket": str(self.socket_path),
            "unixsocketperm": "700",
            "dir": str(self._sockets),
            "save": "",
            "appendonly": "no",
        }
        options = [part for name, value in settings.items() for part in (f"--{name}", value)]
        return self._spawn([self._program, *options])

    def _is_ready(self) -> bool:
        return is_listening(self.socket_path)
