"""The server's gRPC port. Nothing of gRPC is loaded unless it has one."""

import os
from contextlib import AbstractAsyncContextManager

from taskflow.api.server import listen, url_of
from taskflow.application.use_cases import UseCases
from taskflow.domain.errors import StartupError


class GrpcPort:
    """Made early, so that a missing extra or a taken port stops the start before a worker runs."""

    def __init__(self, host: str, port: int) -> None:
        # This process forks only to exec, so gRPC's fork handlers would just litter its log.
        # Not through `os.environ`, which jobs inherit.
        os.putenv("GRPC_ENABLE_FORK_SUPPORT", "0")
        try:
            from taskflow.api.grpc.server import serving
        except ImportError as error:
            raise StartupError(
                f"gRPC needs its extra ({error}): pip install 'taskflow-jobs[grpc]'"
            ) from None
        self._serving = serving
        self._placeholder = listen(host, port, "--grpc-port")
        self.target = url_of(self._placeholder).removeprefix("http://")

    def serving(self, use_cases: UseCases) -> AbstractAsyncContextManager[None]:
        return self._serving(use_cases, self._placeholder)

    def close(self) -> None:
        self._placeholder.close()
