"""OpenTelemetry, the extra `otel`. Nothing here loads it in a process that does not trace."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import msgspec

from taskflow.domain.attempts import Outcome
from taskflow.domain.runs import NO_OVERRIDES, Overrides, parse_overrides
from taskflow.domain.settlement import Claim
from taskflow.domain.tracing import trace_headers, traced

log = logging.getLogger(__name__)

_ENDPOINTS = ("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")
_FLUSH_MS = 2000
_NO_ERROR = (Outcome.SUCCEEDED, Outcome.SNOOZED, Outcome.CANCELLED)


def _is_loaded() -> bool:
    """No span can exist in a process that never imported the API."""
    return "opentelemetry.trace" in sys.modules


def current_trace() -> Overrides:
    """The caller's span, as a run carries it."""
    if not _is_loaded():
        return NO_OVERRIDES
    span = sys.modules["opentelemetry.trace"].get_current_span().get_span_context()
    if not span.is_valid:
        return NO_OVERRIDES
    parent = f"00-{span.trace_id:032x}-{span.span_id:016x}-{span.trace_flags:02x}"
    return traced(parent, span.trace_state.to_header())


def continue_trace(claim: Claim) -> bool:
    """Make the run's span the current one, for as long as this context lives."""
    if not (_is_loaded() and (headers := trace_headers(claim.overrides))):
        return False
    from opentelemetry import context
    from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

    context.attach(TraceContextTextMapPropagator().extract(headers))
    return True


class AttemptSpan:
    """Kept by the executor, so that it ends even when the handler's process is killed."""

    def __init__(self, claim: Claim, job: str) -> None:
        from opentelemetry import context, trace

        self._span = trace.get_tracer("taskflow").start_span(
            f"process {job}",
            kind=trace.SpanKind.CONSUMER,
            attributes={
                "messaging.system": "taskflow",
                "messaging.operation.type": "process",
                "messaging.destination.name": claim.queue,
                "messaging.message.id": str(claim.run_id),
                "taskflow.job": job,
                "taskflow.attempt": claim.attempt,
            },
        )
        context.attach(trace.set_span_in_context(self._span))
        own = current_trace()
        overrides = msgspec.structs.replace(
            parse_overrides(claim.overrides), traceparent=own.traceparent, tracestate=own.tracestate
        )
        self.claim = msgspec.structs.replace(
            claim, overrides=msgspec.json.encode(overrides).decode()
        )
        """With this span as the parent, which is how it reaches a child, request or command."""

    def end(self, outcome: Outcome) -> None:
        from opentelemetry.trace import StatusCode

        # The error stays in the run's history, since its text may quote the payload.
        self._span.set_attribute("taskflow.outcome", outcome.value)
        if outcome not in _NO_ERROR:
            self._span.set_status(StatusCode.ERROR, outcome.value)
        self._span.end()


@contextmanager
def exporting() -> Iterator[None]:
    """Enter it once the app is loaded and started: a provider that the app set up stays."""
    if any(map(os.environ.get, _ENDPOINTS)):
        _export_by_otlp()
    try:
        yield
    finally:
        # A child process ends without the exit hooks that a provider relies on.
        if _is_loaded():
            from opentelemetry import trace

            if flush := getattr(trace.get_tracer_provider(), "force_flush", None):
                flush(_FLUSH_MS)


def _export_by_otlp() -> None:
    try:
        from opentelemetry import trace
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor
    except ImportError:
        # A platform may set the variable for every process, so this is no reason not to start.
        log.warning("an OTLP endpoint is set, but spans need `pip install taskflow-jobs[otel]`")
        return
    if isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider):
        if "service.name=" not in os.environ.get("OTEL_RESOURCE_ATTRIBUTES", ""):
            os.environ.setdefault("OTEL_SERVICE_NAME", "taskflow")
        provider = TracerProvider()
        provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
        trace.set_tracer_provider(provider)
