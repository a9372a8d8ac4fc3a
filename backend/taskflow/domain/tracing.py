"""A run carries the trace that enqueued it, as https://www.w3.org/TR/trace-context/ writes one."""

import re

from taskflow.domain.runs import NO_OVERRIDES, Overrides, parse_overrides

_PARENT = re.compile(
    r"(?!ff)([0-9a-f]{2})-((?!0{32})[0-9a-f]{32}-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2})(-.*)?"
)
_STATE = re.compile(r"[ -~]{1,512}")


def traced(traceparent: str | None, tracestate: str | None = None) -> Overrides:
    """What is malformed is dropped: a broken tracer must not cost anyone a run."""
    match = traceparent and _PARENT.fullmatch(traceparent.strip())
    if not match or (match[1] == "00" and match[3]):
        return NO_OVERRIDES
    state = (tracestate or "").strip()
    return Overrides(
        traceparent=f"00-{match[2]}", tracestate=state if _STATE.fullmatch(state) else None
    )


def trace_headers(overrides: Overrides | str | None) -> dict[str, str]:
    """Empty for a run that has no trace."""
    own = overrides if isinstance(overrides, Overrides) else parse_overrides(overrides)
    if not own.traceparent:
        return {}
    headers = {"traceparent": own.traceparent}
    return headers | {"tracestate": own.tracestate} if own.tracestate else headers
