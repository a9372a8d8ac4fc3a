"""Limits as an outsider sees them, while workers die."""

import json
import random
import signal
from collections import defaultdict

import psutil

from taskflow.application.orders import Order
from taskflow.domain.documents import convert
from taskflow.domain.limits import Rate
from taskflow.domain.queues import QueueDefinition
from taskflow.domain.runs import RunOptions
from taskflow.domain.users import LOCAL_ADMIN
from tests.faults.limited_jobs import app
from tests.faults.rig import ENDLESS_LEASE
from tests.support.waiting import eventually

APP = "tests.faults.limited_jobs:app"
# Limits bound leases, so a busy machine must not cost a living worker its own.
LEASE = 4
RUNS_A_JOB = 14
# A child process can be descheduled between saying that it begins and the handler's first line.
DESCHEDULED_MS = 25
QUEUE_SLOTS, QUEUE_RATE = 3, Rate(8, 400)


def start_workers(rig, count, lease=LEASE):
    workers = [rig.fleet.spawn("worker", app=APP, lease=lease, concurrency=4) for _ in range(count)]
    for worker in workers:
        worker.wait_for_output("the worker is ready")
    return workers


def kill_executor(worker):
    for child in psutil.Process(worker.pid).children():
        if "processes.executor" in " ".join(child.cmdline()):
            child.kill()


async def enqueue(rig, job, payloads):
    await rig.services.declarations.introduce(app.jobs[job].definition)
    order = Order(RunOptions(), [*map(json.dumps, payloads)])
    return (await rig.services.enqueuing.enqueue(LOCAL_ADMIN, job, [order])).ids


def assert_within(what, spans, most, rate):
    starts = sorted(span.start for span in spans)
    if most:
        together = max(sum(span.start <= at <= span.end for span in spans) for at in starts)
        assert together <= most, f"{what} had {together} at once"
    if rate:
        slack = 0 if what.startswith("async") else DESCHEDULED_MS
        for first, one_too_many in zip(starts, starts[rate.count :], strict=False):
            gap = (one_too_many - first) * 1000
            assert gap + slack >= rate.per_ms, f"{what} had {rate.count + 1} starts in {gap:.1f} ms"


async def test_no_limit_is_exceeded_and_nothing_is_stranded_while_workers_die(rig):
    chance = random.Random(6)
    tight = {"name": "tight", "maxParallel": QUEUE_SLOTS, "rate": QUEUE_RATE}
    await rig.services.queues.create(LOCAL_ADMIN, convert(tight, QueueDefinition))
    accepted = {}

    async def produce():
        for job in app.jobs:
            payloads = [
                {
                    "customer": chance.randrange(3),
                    "seconds": chance.choice([0, 0, 0.02, 0.05, 0.15]),
                    "failures": chance.choice([0, 0, 0, 1]),
                    "snoozes": chance.choice([0, 0, 0, 0, 1]),
                }
                for _ in range(RUNS_A_JOB // 2)
            ]
            for run_id, payload in zip(await enqueue(rig, job, payloads), payloads, strict=True):
                accepted[run_id] = job, payload["customer"]

    async def more_attempts(count):
        wanted = len(rig.ledger.spans()) + count
        await eventually(lambda: len(rig.ledger.spans()) >= wanted)

    workers = start_workers(rig, 4)
    await produce()
    for worker in chance.sample(workers, 2):
        await more_attempts(20)
        kill_executor(worker)
    await more_attempts(20)
    for worker in workers:
        worker.signal_family(signal.SIGKILL)

    # With nobody there, every window passes, and these are admitted as far as they can be.
    await produce()
    workers = start_workers(rig, 4)
    await more_attempts(30)
    kill_executor(chance.choice(workers))
    await more_attempts(20)
    chance.choice(workers).signal_family(signal.SIGKILL)

    assert await rig.drained() == {"succeeded": len(accepted)}
    assert rig.query("SELECT FROM taskflow.attempts WHERE outcome = 'lost'"), "no kill hit a run"
    spans = rig.ledger.spans()
    assert {span.run_id for span in spans} == accepted.keys()
    by_queue, by_job, by_key = defaultdict(list), defaultdict(list), defaultdict(list)
    for span in spans:
        job, customer = accepted[span.run_id]
        by_queue[app.jobs[job].definition.queue].append(span)
        by_job[job].append(span)
        by_key[job, customer].append(span)

    assert_within("the queue", by_queue["tight"], QUEUE_SLOTS, QUEUE_RATE)
    for job, own in by_job.items():
        limits = app.jobs[job].definition.limits
        assert_within(job, own, limits.concurrency, limits.rate)
    for (job, customer), own in by_key.items():
        limits = app.jobs[job].definition.limits
        assert_within(f"{job} for {customer}", own, limits.key_concurrency, limits.key_rate)
        if limits.key_concurrency == 1:
            order = [span.run_id for span in own]
            assert order == sorted(order), f"{job} for {customer} ran out of order"


async def test_a_plain_handler_does_not_outlive_its_executor_into_the_next_attempt(rig):
    first, second = start_workers(rig, 2, ENDLESS_LEASE)
    # Each gets a child process, so that the next attempt need not wait for one.
    await enqueue(rig, "plain_queued", [{"customer": 0, "seconds": 0.3}] * 8)
    await rig.drained()
    [run_id] = await enqueue(rig, "plain_ordered", [{"customer": 0, "seconds": 60}])

    def attempts():
        return [span for span in rig.ledger.spans() if span.run_id == run_id]

    pid = (await eventually(attempts))[0].pid
    kill_executor(first if pid in [member.pid for member in first.family()] else second)
    await eventually(lambda: [span for span in attempts()[1:] if span.end > span.start + 0.1])
    assert_within("the key", attempts(), 1, None)
