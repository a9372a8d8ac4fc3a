"""Runs the embedded servers of one home."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NoReturn, Self

from taskflow.domain.errors import StartupError
from taskflow.infrastructure.embedded.account import server_account
from taskflow.infrastructure.embedded.downloads import Report
from taskflow.infrastructure.embedded.home import Addresses, prepare_home, publish, withdraw
from taskflow.infrastructure.embedded.locks import locked
from taskflow.infrastructure.embedded.postgres import EmbeddedPostgres
from taskflow.infrastructure.embedded.redis import EmbeddedRedis
from taskflow.infrastructure.embedded.sockets import make_socket_folder, socket_folder


class EmbeddedServers:
    def __init__(
        self,
        home: Path,
        *,
        postgres: bool = True,
        redis: bool = True,
        report: Report = lambda line: None,
    ) -> None:
        self._home = home.resolve()
        self._sockets = socket_folder(self._home)
        self.postgres = EmbeddedPostgres(self._home, self._sockets, report)
        self.redis = EmbeddedRedis(self._home, self._sockets, report)
        self.addresses = Addresses(
            self.postgres.url if postgres else None, self.redis.url if redis else None
        )
        choices = ((self.postgres, postgres), (self.redis, redis))
        self._servers = [server for server, chosen in choices if chosen]
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def start(self) -> Addresses:
        """Return once the servers accept clients. On failure, nothing is left running."""
        prepare_home(self._home)
        # With nothing to embed there is nothing to lock: many processes may share the home.
        if not self._servers:
            return self.addresses
        try:
            with ExitStack() as cleanup:
                self._claim_home(cleanup)
                self._start_servers(cleanup)
                self._cleanup = cleanup.pop_all()
        except OSError as error:
            raise StartupError(
                f"Cannot start the embedded servers ({error}): fix that, "
                "or set TASKFLOW_DATABASE_URL and TASKFLOW_REDIS_URL."
            ) from error
        return self.addresses

    def stop(self) -> None:
        self._cleanup.close()

    def revive(self) -> None:
        """Restart any server that has died, and keep the logs short. Call it regularly.

        Raises `StartupError` if one does not come back; the next call tries again.
        """
        with ExitStack() as each:  # One server's failure must not keep the other down.
            for server in self._servers:
                each.callback(server.revive)

    @contextmanager
    def vacated(self) -> Iterator[None]:
        """Hold the home with no server on it, not even one that a crash left running."""
        prepare_home(self._home)
        with ExitStack() as cleanup:
            self._claim_home(cleanup)
            for server in self._servers:
                server.end_leftovers()
            yield

    def _claim_home(self, cleanup: ExitStack) -> None:
        cleanup.enter_context(locked(self._home, self._refuse_second_start))
        make_socket_folder(self._sockets, *server_account())
        # This lock still holds if the home is deleted and made anew under a running TaskFlow.
        # It also keeps systemd from clearing the folder out of /tmp.
        cleanup.enter_context(locked(self._sockets, self._refuse_second_start))
        cleanup.callback(shutil.rmtree, self._sockets, ignore_errors=True)
        withdraw(self._home)

    def _start_servers(self, cleanup: ExitStack) -> None:
        for server in self._servers:
            cleanup.callback(server.stop)
            server.launch()
        for server in self._servers:
            server.wait_until_ready()
        cleanup.callback(withdraw, self._home)
        # Postgres, if it is embedded: clients can do without Redis for a while.
        publish(self._home, self.addresses, probe=self._servers[0].socket_path)

    def _refuse_second_start(self) -> NoReturn:
        raise StartupError(
            f"TaskFlow is already running on {self._home}: stop it with `taskflow stop`, "
            "or set TASKFLOW_HOME to another folder."
        )
