"""A rule says what to watch for, and whom to tell."""

import re
from datetime import datetime
from typing import Annotated, Literal, TypeAlias

from msgspec import Meta

from taskflow.domain.documents import YEAR_MS, Document, Slug, Value, View, narrowed, within
from taskflow.domain.errors import InvalidInput
from taskflow.domain.http_calls import Endpoint
from taskflow.domain.jobs import SYSTEM_QUEUE
from taskflow.domain.payloads import check_value
from taskflow.domain.runs import RunStatus

Condition: TypeAlias = Literal[
    "dead_letters", "missed_ticks", "no_success", "lost_worker", "queue_wait"
]
Channel: TypeAlias = Literal["webhook", "slack", "email"]
SpanMs = Annotated[int, Meta(ge=1000, le=YEAR_MS)]

# Which of `job`, `queue` and `afterMs` each condition takes.
_TAKES: dict[Condition, tuple[str, ...]] = {
    "dead_letters": ("job", "queue"),
    "missed_ticks": ("job",),
    "no_success": ("job", "afterMs"),
    "lost_worker": (),
    "queue_wait": ("queue", "afterMs"),
}
# Failures come in bursts, and a wait hovers around its limit. The other two have a clear end.
_QUIET_MS = {"dead_letters": 300_000, "missed_ticks": 300_000, "queue_wait": 60_000}
# Narrower than the standard, so that nothing in an address has a meaning in a header.
_ADDRESS = re.compile(r"[\w+'=-]+(\.[\w+'=-]+)*@[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)*", re.ASCII)


class Recipient(Value, frozen=True, omit_defaults=True):
    channel: Channel
    to: Annotated[str, Meta(max_length=8192)]
    """A URL, which may be or hold a `${secret:NAME}`, or an email address."""
    headers: dict[str, str] = {}
    signing_secret: str | None = None
    """The default is the installation's, which also signs callbacks."""

    @property
    def endpoint(self) -> Endpoint:
        return Endpoint(self.to, self.headers, self.signing_secret)

    def check(self) -> None:
        if self.channel != "webhook" and (self.headers or self.signing_secret):
            field = "headers" if self.headers else "signingSecret"
            raise InvalidInput(field, "is only for a webhook")
        if self.channel == "email":
            if len(self.to) > 254 or not _ADDRESS.fullmatch(self.to):
                raise InvalidInput("to", "must be one email address, such as ops@example.com")
            return
        try:
            self.endpoint.check()
        except InvalidInput as error:
            raise InvalidInput(
                "to" if error.field == "url" else error.field, error.reason
            ) from None


class AlertRuleDefinition(Document, kw_only=True):
    name: Slug
    condition: Condition
    job: str | None = None
    """Unset is every job."""
    queue: Slug | None = None
    """Unset is every queue."""
    after_ms: SpanMs | None = None
    """For `no_success`, the deadline after each tick. For `queue_wait`, the longest wait."""
    quiet_ms: SpanMs | None = None
    """An incident ends once its trouble has been absent for this long."""
    recipients: Annotated[list[Recipient], Meta(min_length=1, max_length=20)]
    paused: bool = False

    @property
    def definition(self) -> "AlertRuleDefinition":
        return narrowed(self, AlertRuleDefinition)

    @property
    def quiet_period_ms(self) -> int:
        return self.quiet_ms or _QUIET_MS.get(self.condition, 0)

    @property
    def watch(self) -> tuple[object, ...]:
        """A rule's incidents stand for as long as this is the same."""
        return self.condition, self.job, self.queue, self.paused

    def check(self) -> None:
        takes = _TAKES[self.condition]
        for field, value in (("job", self.job), ("queue", self.queue), ("afterMs", self.after_ms)):
            if value is not None and field not in takes:
                raise InvalidInput(field, f"does not apply to {self.condition}")
        if "afterMs" in takes and self.after_ms is None:
            raise InvalidInput("afterMs", f"is required for {self.condition}")
        if self.condition == "queue_wait" and self.queue == SYSTEM_QUEUE:
            raise InvalidInput("queue", "is where the alert itself would wait")
        for index, recipient in enumerate(self.recipients):
            with within(f"recipients[{index}]"):
                check_value([recipient.to, recipient.signing_secret], "to")
                recipient.check()
                if recipient in self.recipients[:index]:
                    raise InvalidInput("to", "is already a recipient")


class AlertRule(AlertRuleDefinition, kw_only=True, forbid_unknown_fields=False):
    job_id: str | None = None
    """The rule follows its job through a change of name."""
    firing: int
    """How many of its incidents are open."""
    updated_at: datetime


class Delivery(View):
    """A test message to one recipient. One that is unfinished had not been sent in time."""

    channel: Channel
    to: str
    run_id: str
    status: RunStatus
    error: str | None


class AlertTest(View):
    deliveries: list[Delivery]
