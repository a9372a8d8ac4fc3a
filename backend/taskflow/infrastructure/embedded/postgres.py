"""The embedded Postgres."""

import signal
import subprocess
from functools import cached_property
from pathlib import Path

from taskflow.infrastructure.embedded.binaries import find_postgres
from taskflow.infrastructure.embedded.cluster import DATABASE, ROLE, Cluster
from taskflow.infrastructure.embedded.process import ServerProcess

# With no TCP, the port only names the socket.
PORT = 5432

SETTINGS = {
    "listen_addresses": "",
    "port": PORT,
    "unix_socket_permissions": "0700",
    "fsync": "on",
    "synchronous_commit": "on",
    "timezone": "UTC",
    "max_connections": 200,
    "shared_buffers": "256MB",
    # A burst of runs should not force a checkpoint, after which every page is logged whole.
    "max_wal_size": "2GB",
    # A queue's tables turn over in seconds; by default vacuum looks once a minute, gently.
    "autovacuum_naptime": "15s",
    "autovacuum_vacuum_cost_limit": 2000,
    # Compiling a statement or starting helpers for it costs more than a queue's statements do.
    "jit": "off",
    "max_parallel_workers_per_gather": 0,
    # Statements and error details can quote payloads.
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
    "log_checkpoints": "off",
}


class EmbeddedPostgres(ServerProcess):
    title = "Postgres"
    setting = "TASKFLOW_DATABASE_URL"
    programs = ("postgres",)
    stop_signal = signal.SIGINT  # "Fast": disconnect the clients and write a checkpoint.
    crash_signal = signal.SIGQUIT  # "Immediate": the next start replays the log.

    @property
    def url(self) -> str:
        return f"postgresql://{ROLE}@/{DATABASE}?host={self._sockets}&port={PORT}"

    @property
    def socket_path(self) -> Path:
        return self._sockets / f".s.PGSQL.{PORT}"

    @cached_property
    def bin_dir(self) -> Path:
        return find_postgres(self._cluster.major_version(), self._report)

    @cached_property
    def _cluster(self) -> Cluster:
        return Cluster(self._home)

    def _launch(self) -> subprocess.Popen[bytes]:
        self._cluster.prepare(self.bin_dir, self._report)
        Path(f"{self.socket_path}.lock").unlink(missing_ok=True)
        settings = SETTINGS | {
            "unix_socket_directories": self._sockets,
            # Every backend shows this in its process title, which is how a leftover is known.
            "cluster_name": self._sockets.name,
        }
        options = [f"--{name}={value}" for name, value in settings.items()]
        with self._cluster.reachable(self._cluster.data) as (data, descriptors):
            return self._spawn([self.bin_dir / "postgres", "-D", data, *options], descriptors)

    def _is_ready(self) -> bool:
        return self._cluster.is_served_by(self.pid)
