"""A notice becomes a run for each recipient, and so is retried and listed like any other."""

from taskflow.application.aftermath import delivery_config
from taskflow.application.catalog import Catalog
from taskflow.application.enqueuing import Enqueuing
from taskflow.application.jobs import Jobs
from taskflow.application.orders import Order
from taskflow.domain.alerts.notices import Notice
from taskflow.domain.alerts.rules import Recipient
from taskflow.domain.http_calls import HTTP
from taskflow.domain.jobs import SYSTEM_PREFIX, SYSTEM_QUEUE, JobDefinition
from taskflow.domain.payloads import encode_payload
from taskflow.domain.retry import RetryOptions
from taskflow.domain.runs import Overrides, RunOptions

# Not among the handlers that a definition may name.
EMAIL = "email"


def _own_job(name: str, handler: str, description: str) -> JobDefinition:
    return JobDefinition(
        name=SYSTEM_PREFIX + name,
        handler=handler,
        description=description,
        queue=SYSTEM_QUEUE,
        timeout_ms=30_000,
        retry=RetryOptions(max_attempts=10, delay_ms=1000, factor=3),
    )


_POSTS = _own_job("alerts", HTTP, "Delivers alerts to webhooks and Slack.")
_EMAILS = _own_job("emails", EMAIL, "Delivers alerts by email.")
DELIVERY_JOBS = (_POSTS.name, _EMAILS.name)


class Delivering:
    def __init__(self, jobs: Jobs, catalog: Catalog, enqueuing: Enqueuing) -> None:
        self._jobs = jobs
        self._catalog = catalog
        self._enqueuing = enqueuing

    async def prepare(self) -> None:
        """Before a rule is stored."""
        for job in (_POSTS, _EMAILS):
            await self._jobs.ensure_own(job)

    async def send(self, notice: Notice) -> list[int]:
        """In the open transaction. Returns the runs, in the order of the recipients."""
        posts, emails = [int((await self._jobs.get(name)).id) for name in DELIVERY_JOBS]
        plans = await self._catalog.plans([posts, emails])
        orders = [
            (plans[emails if recipient.channel == "email" else posts], _order(notice, recipient))
            for recipient in notice.rule.recipients
        ]
        return await self._enqueuing.add(orders, "alert")


def _order(notice: Notice, recipient: Recipient) -> Order:
    channel = recipient.channel
    config = {"to": recipient.to} if channel == "email" else delivery_config(recipient.endpoint)
    own = Overrides(config=dict(config), title=f"{notice.rule.name}: {notice.kind}, by {channel}")
    # Whoever sends a test is waiting to hear how it went.
    options = RunOptions(max_attempts=1 if notice.kind == "test" else None)
    return Order(options, [encode_payload(notice.payload_for(channel))], own)
