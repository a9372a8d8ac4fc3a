"""A producer, an observer and a fleet of real workers, all on one test's database."""

import asyncio
import contextlib
import json
from functools import partial

import psutil

from taskflow.application.orders import Order
from taskflow.domain.runs import FINISHED
from taskflow.domain.users import LOCAL_ADMIN
from taskflow.sdk.options import run_options
from tests.faults.jobs import app
from tests.faults.ledger import Ledger
from tests.support.databases import query
from tests.support.waiting import eventually

APP = "tests.faults.jobs:app"
LEASE = 2
# Whatever happens under this lease did not wait for it.
ENDLESS_LEASE = 3600
ONE_CLEAN_ATTEMPT = ["succeeded"], "succeeded"


class Rig:
    def __init__(self, fleet, services):
        self.fleet = fleet
        self.services = services
        self.ledger = Ledger(fleet.folder)

    def worker(self, **settings):
        """A test that is about leases asks for a short one, which a busy machine could miss."""
        return self.fleet.worker(**{"app": APP, "lease": ENDLESS_LEASE, **settings})

    async def enqueue(self, job, arguments=None, **options):
        return (await self.enqueue_many(job, [arguments or {}], **options))[0]

    async def enqueue_many(self, job, arguments, **options):
        await self.services.declarations.introduce(app.jobs[job].definition)
        order = Order(run_options(**options), [json.dumps(each) for each in arguments])
        receipt = await self.services.enqueuing.enqueue(LOCAL_ADMIN, job, [order])
        await self.services.dispatcher.flush()
        return list(receipt.ids)

    async def start(self, job, arguments=None, **options):
        """Enqueue a run, and return its ID once its handler runs."""
        run_id = await self.enqueue(job, arguments, **options)
        await self.started(run_id)
        return run_id

    async def started(self, run_id, times=1):
        """The ledger's entry for that start."""
        return (await eventually(lambda: self.ledger.starts(run_id)[times - 1 :]))[0]

    async def run(self, run_id):
        return await self.services.runs.get(str(run_id))

    async def finished(self, run_id):
        async def look():
            run = await self.run(run_id)
            return run if run.status in FINISHED else None

        return await eventually(look)

    async def story(self, run_id):
        """Once it has finished: the outcome of each attempt, then the run's status."""
        run = await self.finished(run_id)
        return [attempt.outcome for attempt in run.attempts], run.status

    async def drained(self):
        """Once no run is left unfinished: how many have each status."""
        database = self.services.database

        async def is_empty():
            await asyncio.sleep(0.03)
            return not await database.hot("SELECT FROM taskflow.runs LIMIT 1")

        await eventually(is_empty)
        return dict(self.query("SELECT status, count(*) FROM taskflow.finished_runs GROUP BY 1"))

    async def assert_each_ran_once(self, run_ids):
        assert await self.drained() == {"succeeded": len(run_ids)}
        assert sorted(entry.run_id for entry in self.ledger.starts()) == sorted(run_ids)

    @contextlib.asynccontextmanager
    async def load(self):
        """A steady stream of short runs. It yields the list of those accepted so far."""
        accepted, done = [], asyncio.Event()

        async def produce():
            while not done.is_set():
                accepted.extend(await self.enqueue_many("quick", [{"seconds": 0.01}] * 10))
                await asyncio.sleep(0.03)

        producer = asyncio.create_task(produce())
        try:
            await self.progress()
            yield accepted
        finally:
            done.set()
            await producer

    async def progress(self, runs=50):
        wanted = len(self.ledger.ends()) + runs
        await eventually(lambda: len(self.ledger.ends()) >= wanted)

    async def heartbeats(self, count):
        """Let time pass by the fleet's own measure: until each worker beat this often."""
        database = self.services.database
        caught_up = "SELECT FROM taskflow.workers HAVING min(heartbeat_at) > $1"
        for _ in range(count):
            [(now,)] = await database.hot("SELECT now()")
            await eventually(partial(database.hot, caught_up, now))

    def query(self, statement, *arguments):
        return [
            tuple(row) for row in query(self.fleet.settings.database_url, statement, *arguments)
        ]


async def gone(*pids):
    def is_alive(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    await eventually(lambda: not any(map(is_alive, pids)))
