"""Drives runs through the stores one step at a time, with no worker process."""

from taskflow.application.orders import Order
from taskflow.domain.attempts import Ending, Outcome
from taskflow.domain.documents import convert
from taskflow.domain.jobs import JobDefinition
from taskflow.domain.routes import route_of
from taskflow.domain.runs import RunOptions
from taskflow.domain.settlement import decide
from taskflow.domain.users import LOCAL_ADMIN
from taskflow.domain.workers import WorkerProfile

ROUTE = route_of("default", "noop", None)


async def define(services, name="job", **fields):
    definition = convert({"name": name, "handler": "noop", **fields}, JobDefinition)
    return await services.jobs.create(LOCAL_ADMIN, definition)


async def enqueue(services, count=1, job="job", key=None, **options):
    order = Order(RunOptions(**options), [None] * count)
    return (await services.enqueuing.enqueue(LOCAL_ADMIN, job, [order], key)).ids


async def enlist(services):
    profile = WorkerProfile(name="w", host="h", pid=1, queues=[], concurrency=1, lease_ms=60_000)
    return await services.executors.enlist(await services.workers.register(profile), 1, [])


async def claim(services, ticket, ids, route=ROUTE):
    return (await services.execution.claim(ticket, route, ids)).claims


async def settle(services, claims, outcome=Outcome.SUCCEEDED):
    plans = await services.catalog.plans({claim.job_id for claim in claims})
    await services.settling.settle(
        [
            decide(
                c, Ending(outcome), plans[c.job_id].policy_for(c.queue, c.overrides).retry, 0.001
            )
            for c in claims
        ]
    )


async def status(services, run_id):
    return (await services.results.current(str(run_id))).status
