"""Puts the gRPC API together, and serves it."""

import contextlib
import re
import socket
from collections.abc import AsyncIterator
from typing import Any

import grpc
from grpc_health.v1 import health_pb2
from grpc_reflection.v1alpha import reflection

from taskflow.api.grpc.calls import handler_for
from taskflow.api.grpc.health import Health
from taskflow.api.grpc.service import Service
from taskflow.api.grpc.v1 import taskflow_pb2 as pb
from taskflow.application.enqueuing import MAX_BULK_BYTES
from taskflow.application.use_cases import UseCases
from taskflow.domain.errors import StartupError

TASKFLOW = pb.DESCRIPTOR.services_by_name["TaskFlow"]
_HEALTH = health_pb2.DESCRIPTOR.services_by_name["Health"]

# An idle stream would otherwise hold up a stop.
_GRACE = 3
_OPTIONS = {
    # On by default, and then a second server on the port would silently take half of the calls.
    "grpc.so_reuseport": 0,
    "grpc.max_receive_message_length": MAX_BULK_BYTES,
    # Pings keep a quiet watch open through proxies, and free the place of a client that vanished.
    "grpc.keepalive_time_ms": 30_000,
    "grpc.http2.max_pings_without_data": 0,
    # Clients may ping too. By default, more than one in five minutes closes their connection.
    "grpc.keepalive_permit_without_calls": 1,
    "grpc.http2.min_ping_interval_without_data_ms": 5_000,
}


@contextlib.asynccontextmanager
async def serving(use_cases: UseCases, placeholder: socket.socket) -> AsyncIterator[None]:
    """gRPC cannot adopt a socket, so it takes over the address that this one has been keeping."""
    server = grpc.aio.server(options=list(_OPTIONS.items()))
    service = Service(use_cases)
    health = Health([TASKFLOW.full_name], service.is_ready)
    server.add_generic_rpc_handlers([_routes(TASKFLOW, service), _routes(_HEALTH, health)])
    names = [TASKFLOW.full_name, _HEALTH.full_name, reflection.SERVICE_NAME]
    reflection.enable_server_reflection(names, server)

    host, port = placeholder.getsockname()[:2]
    placeholder.close()
    try:
        server.add_insecure_port(f"[{host}]:{port}" if ":" in host else f"{host}:{port}")
    except RuntimeError:
        raise StartupError(f"port {port} is taken: choose another with --grpc-port") from None
    await server.start()
    try:
        yield
    finally:
        health.stopping.set()
        await server.stop(_GRACE)


def _routes(descriptor: Any, methods: object) -> grpc.GenericRpcHandler:
    """`GetRun` is served by `get_run`."""
    handlers = {}
    for method in descriptor.methods:
        own = getattr(methods, re.sub("(?<=.)([A-Z])", r"_\1", method.name).lower())
        handlers[method.name] = handler_for(own, streams_replies=method.server_streaming)
    return grpc.method_handlers_generic_handler(descriptor.full_name, handlers)
