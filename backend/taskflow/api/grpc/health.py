"""The standard health service. It needs no credential, and says what `/ready` says."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Collection

from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse, HealthListResponse

from taskflow.api.grpc.calls import Call
from taskflow.domain.errors import NotFound

_WATCH_INTERVAL = 1.0


class Health:
    def __init__(self, services: Collection[str], is_ready: Callable[[], Awaitable[bool]]) -> None:
        self._services = services
        self._is_ready = is_ready
        self.stopping = asyncio.Event()

    async def check(self, call: Call) -> HealthCheckResponse:
        service = (await call.receive(HealthCheckRequest)).service
        response = await self._response(service)
        if response.status == HealthCheckResponse.SERVICE_UNKNOWN:
            raise NotFound(f"there is no service {service[:100]!r}")
        return response

    async def list(self, _: Call) -> HealthListResponse:
        response = await self._response("")
        return HealthListResponse(statuses=dict.fromkeys(("", *self._services), response))

    async def watch(self, call: Call) -> None:
        service = (await call.receive(HealthCheckRequest)).service
        last = None
        while True:
            is_last = self.stopping.is_set()
            if (response := await self._response(service)) != last:
                await call.send(last := response)
            if is_last:
                return
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self.stopping.wait(), _WATCH_INTERVAL)

    async def _response(self, service: str) -> HealthCheckResponse:
        if service and service not in self._services:
            return HealthCheckResponse(status="SERVICE_UNKNOWN")
        is_serving = not self.stopping.is_set() and await self._is_ready()
        return HealthCheckResponse(status="SERVING" if is_serving else "NOT_SERVING")
