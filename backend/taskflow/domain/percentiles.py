"""How long a job's runs take."""

from taskflow.domain.documents import View

# Enough for a 99th percentile to mean something, and few enough to be quick with millions.
LATEST_RUNS = 1000


class Percentiles(View):
    """Of last attempts. Each is a real run's duration, or null when `count` is 0."""

    count: int
    p50_ms: float | None
    p90_ms: float | None
    p95_ms: float | None
    p99_ms: float | None
    max_ms: float | None
