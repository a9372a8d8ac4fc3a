"""How often a run is tried, and how long it waits in between."""

import math
from typing import Annotated, Literal, TypeAlias

import msgspec
from msgspec import Meta

from taskflow.domain.documents import AttemptCount, DelayMs, Value

Backoff: TypeAlias = Literal["fixed", "exponential"]


class RetryOptions(Value, frozen=True, omit_defaults=True):
    """The parts of a policy that someone chose; the rest is inherited."""

    max_attempts: AttemptCount | None = None
    backoff: Backoff | None = None
    delay_ms: DelayMs | None = None
    factor: Annotated[float, Meta(ge=1, le=100)] | None = None
    max_delay_ms: DelayMs | None = None
    jitter: Annotated[float, Meta(ge=0, le=1)] | None = None


class RetryPolicy(Value, frozen=True):
    max_attempts: int = 3
    backoff: Backoff = "exponential"
    delay_ms: int = 1000
    factor: float = 2
    max_delay_ms: int = 3_600_000
    jitter: float = 0.1

    def updated(self, options: RetryOptions) -> "RetryPolicy":
        chosen = {k: v for k, v in msgspec.structs.asdict(options).items() if v is not None}
        # An inherited cap must not cut short a delay that was asked for.
        chosen.setdefault("max_delay_ms", max(self.max_delay_ms, options.delay_ms or 0))
        return msgspec.structs.replace(self, **chosen)

    def delay_after(self, failures: int, chance: float, asked_ms: float | None = None) -> int:
        """Milliseconds to wait. `chance` is uniform in [0, 1); `asked_ms` is the handler's wish."""
        cap = self.max_delay_ms
        delay = float(self.delay_ms)
        if self.backoff == "exponential":
            # In logarithms, since the power overflows long before the attempts run out.
            delay *= math.exp(min((failures - 1) * math.log(self.factor), 100))
        delay = min(delay, cap)
        spread = delay * self.jitter * chance
        # Jitter adds, except at the cap, where adding would bring every run back at once.
        delay += spread if delay + spread <= cap else -spread
        return round(min(max(delay, asked_ms or 0), cap))
