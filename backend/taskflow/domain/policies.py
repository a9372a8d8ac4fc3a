"""What a run inherits: from its handler, the stored defaults, its queue and its job, in turn."""

from taskflow.domain.callbacks import Callbacks
from taskflow.domain.commands import COMMAND
from taskflow.domain.documents import Priority, TimeoutMs, Value, View
from taskflow.domain.http_calls import HTTP
from taskflow.domain.jobs import JobDefinition, is_system
from taskflow.domain.retention import Retention
from taskflow.domain.retry import RetryOptions, RetryPolicy


class Defaults(Value, frozen=True):
    priority: Priority | None = None
    timeout_ms: TimeoutMs | None = None
    retry: RetryOptions = RetryOptions()
    callbacks: Callbacks | None = None
    retention: Retention = Retention()


class SigningSecret(View):
    """Signs the callbacks that have no secret of their own."""

    signing_secret: str


class Policy(Value, frozen=True):
    """What applies to a run once everything that it inherits is filled in."""

    priority: int = 0
    timeout_ms: int | None = 3_600_000
    retry: RetryPolicy = RetryPolicy()
    callbacks: Callbacks | None = None

    def updated(
        self,
        priority: int | None,
        timeout_ms: int | None,
        retry: RetryOptions,
        callbacks: Callbacks | None,
    ) -> "Policy":
        return Policy(
            self.priority if priority is None else priority,
            timeout_ms or self.timeout_ms,
            self.retry.updated(retry),
            callbacks.over(self.callbacks) if callbacks else self.callbacks,
        )


_BY_HANDLER = {
    COMMAND: Policy(timeout_ms=None, retry=RetryPolicy(max_attempts=1)),
    HTTP: Policy(timeout_ms=30_000),
}


def policy_of(job: JobDefinition, defaults: Defaults, queue_timeout_ms: int | None) -> Policy:
    # A delivery takes no defaults, or a default callback would call back for ever.
    if is_system(job.name) and job.handler != COMMAND:
        defaults = Defaults()
    return (
        _BY_HANDLER.get(job.handler, Policy())
        .updated(defaults.priority, defaults.timeout_ms, defaults.retry, defaults.callbacks)
        .updated(job.priority, job.timeout_ms or queue_timeout_ms, job.retry, job.callbacks)
    )
