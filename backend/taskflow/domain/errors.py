"""Every error that a user is meant to read. Interfaces map these to their own codes."""


class TaskFlowError(Exception):
    """The message is one line that names the cause and, where there is one, the remedy."""


class InvalidInput(TaskFlowError, ValueError):
    def __init__(self, field: str, reason: str) -> None:
        super().__init__(field, reason)
        self.field = field
        self.reason = reason

    def __str__(self) -> str:
        return f"{self.field}: {self.reason}" if self.field else self.reason

    def under(self, parent: str) -> "InvalidInput":
        """The same error, as seen from the document that holds `parent`."""
        joint = "." if parent and self.field and not self.field.startswith("[") else ""
        return type(self)(f"{parent}{joint}{self.field}", self.reason)


class TooLarge(InvalidInput):
    pass


class NotFound(TaskFlowError):
    pass


class Conflict(TaskFlowError):
    """The request is well formed, but the thing is not in a state that allows it."""


class Unauthenticated(TaskFlowError):
    pass


class Forbidden(TaskFlowError):
    pass


class Throttled(TaskFlowError):
    def __init__(self, message: str, retry_after: int = 1) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Unavailable(TaskFlowError):
    """A server did not answer. A write that ends this way may or may not have been applied."""


class RedisUnavailable(Unavailable):
    """Only speed depends on it."""


class Contended(Unavailable):
    """Another transaction was in the way. Nothing was written, so it is safe to try again."""


class StartupError(TaskFlowError):
    """A process cannot start until someone changes its settings or its machine."""


class PermanentError(Exception):
    """Raise it from a handler to dead-letter the run at once, with no more attempts."""


class RunFailed(TaskFlowError):
    """The run that was waited for was dead-lettered or cancelled."""

    def __init__(self, run_id: str, status: str, error: str | None) -> None:
        super().__init__(run_id, status, error)
        self.run_id = run_id
        self.status = status
        self.error = error

    def __str__(self) -> str:
        cause = f": {self.error}" if self.error else ""
        return f"run {self.run_id} was {self.status.replace('_', '-')}{cause}"
