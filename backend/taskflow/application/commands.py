"""Commands that are sent to a queue. Each is a run of that queue's own command job."""

import shlex
from collections.abc import Sequence

import msgspec

from taskflow.application.catalog import Plan
from taskflow.application.enqueuing import Enqueuing
from taskflow.application.jobs import Jobs
from taskflow.application.orders import Order, Receipt, check_count
from taskflow.application.ports.definitions import QueueStore
from taskflow.domain.commands import COMMAND, CommandConfig
from taskflow.domain.documents import Slug, convert, within
from taskflow.domain.errors import InvalidInput, NotFound
from taskflow.domain.jobs import SYSTEM_PREFIX, JobDefinition
from taskflow.domain.payloads import encode_payload
from taskflow.domain.queues import Queue
from taskflow.domain.runs import NO_OVERRIDES, CommandRequest, Overrides
from taskflow.domain.templates import Template
from taskflow.domain.users import Actor, Role

_LONGEST_TITLE = 300


class Commands:
    def __init__(self, enqueuing: Enqueuing, jobs: Jobs, queues: QueueStore) -> None:
        self._enqueuing = enqueuing
        self._jobs = jobs
        self._queues = queues

    async def send(
        self,
        actor: Actor,
        queue: str,
        requests: Sequence[CommandRequest],
        key: str | None,
        trace: Overrides = NO_OVERRIDES,
    ) -> Receipt:
        """All of them or none."""
        actor.require(Role.OPERATOR, "send commands")
        check_count(len(requests))
        with within("queue"):
            convert(queue, Slug)
        job = JobDefinition(name=f"{SYSTEM_PREFIX}commands:{queue}", handler=COMMAND, queue=queue)

        def orders(plan: Plan) -> list[Order]:
            made = _orders(actor, plan.queues.get(queue), requests)
            # The job outlives a removed queue. Naming the queue in an order creates it again.
            return [
                o._replace(options=msgspec.structs.replace(o.options, queue=queue)).within(trace)
                for o in made
            ]

        try:
            return await self._enqueuing.enqueue_with(actor, job.name, orders, key)
        except NotFound:
            # Checked first, so that a refused request creates nothing.
            _orders(actor, await self._queues.find(queue), requests)
            await self._jobs.ensure_own(job)
            return await self._enqueuing.enqueue_with(actor, job.name, orders, key)


def _orders(actor: Actor, queue: Queue | None, requests: Sequence[CommandRequest]) -> list[Order]:
    template = Template(queue.template) if queue and queue.template else None
    if template is None:
        actor.require(Role.ADMIN, "send a command to a queue that has no template")
    orders = []
    for index, request in enumerate(requests):
        with within(f"runs[{index}]" if len(requests) > 1 else ""):
            orders.append(_order(actor, template, request))
    return orders


def _order(actor: Actor, template: Template | None, request: CommandRequest) -> Order:
    request.check()
    if request.queue:
        raise InvalidInput("queue", "is named in the path")
    if request.shell and template:
        raise InvalidInput("shell", "does not apply to a queue that has a template")
    if not actor.holds(Role.ADMIN):
        _check_plain_values(actor, request)
    words = template.fill(request.args) if template else request.args
    if not words or not words[0]:
        raise InvalidInput("args", "must name a program")
    title = " ".join(words) if request.shell else shlex.join(words)
    config = CommandConfig(
        title if request.shell else words[0],
        [] if request.shell else words[1:],
        request.shell,
        request.dir,
        request.caller_dir,
        request.env,
        request.stdin,
    )
    config.check()
    own = Overrides(config=msgspec.to_builtins(config), title=title[:_LONGEST_TITLE])
    return Order(request.options, [encode_payload({"args": request.args})], own)


def _check_plain_values(actor: Actor, request: CommandRequest) -> None:
    if request.dir or request.caller_dir or request.env or request.stdin is not None:
        actor.require(Role.ADMIN, "set a command's directory, environment or input")
    if any(value.startswith("-") for value in request.args):
        actor.require(Role.ADMIN, "send an argument that starts with -")
