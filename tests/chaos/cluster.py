"""Postgres, Redis, two servers and three workers, restarted as a service manager would."""

import asyncio
import collections
import contextlib
import os
import re
import signal
import time
from pathlib import Path

from taskflow.infrastructure.embedded.servers import EmbeddedServers
from taskflow.settings import Settings
from tests.chaos import processes, rules
from tests.faults.proxy import Proxy
from tests.support.fleet import Fleet

_SABOTAGE = Path(__file__).parent / "sabotage"
_READY = re.compile(r"the worker is ready|listening on (\S+)\n")
_WORKER = {
    "app": "tests.chaos.jobs:app",
    "concurrency": 64,
    "allow_commands": True,
    "http_allow": "127.0.0.1",
    "drain_time": "50ms",
}
START_SECONDS = 90
_STOP_SECONDS = 30
# Until Postgres learns that a client behind a stalled proxy has gone, as TCP's keepalives tell it.
_KEEPALIVE = 10


async def within(seconds, condition, pause=0.05):
    """The condition's first true value, or else its last."""
    deadline = time.monotonic() + seconds
    while not (value := condition()) and time.monotonic() < deadline:  # noqa: ASYNC110
        await asyncio.sleep(pause)
    return value


class Member:
    """A server or a worker, through all of its restarts."""

    def __init__(self, fleet, name, *arguments, **settings):
        self.name = name
        self.process = None
        self.url = None
        self.is_ready = False
        self.deaths = []
        """Those that the harness did not cause."""
        self.proxies = {}
        self._spawn = lambda: fleet.spawn(
            *arguments,
            hostname=name,
            **settings,
            **{f"{store}_url": proxy.url for store, proxy in self.proxies.items()},
        )

    async def keep_running(self):
        while True:
            self.process = process = self._spawn()
            while process.popen.poll() is None and not (ready := _READY.search(process.output)):  # noqa: ASYNC110
                await asyncio.sleep(0.05)
            # One that starts while Postgres is down gives up, and is started again.
            if process.popen.poll() is None:
                self.is_ready, self.url = True, ready[1]
            while process.popen.poll() is None:  # noqa: ASYNC110
                await asyncio.sleep(0.05)
            if self.is_ready:
                self.deaths.append(f"{self.name} exited with {process.popen.returncode}")
            self.expect_exit()
            await asyncio.sleep(0.2)

    def expect_exit(self):
        self.is_ready, self.url = False, None

    async def ready(self):
        if not await within(START_SECONDS, lambda: self.is_ready):
            raise TimeoutError(f"{self.name} did not start:\n{self.process.output[-3000:]}")

    def family(self):
        return processes.family(self.process.pid)


class _Fleet(Fleet):
    without = ()

    def environment(self, **settings):
        environment = super().environment(**settings)
        if self.without:
            environment["PYTHONPATH"] += f"{os.pathsep}{_SABOTAGE}"
            environment["CHAOS_WITHOUT"] = " ".join(self.without)
        return environment


class Cluster:
    def __init__(self, folder, stores, without):
        self.folder = folder
        self.postgres, self.redis = stores.postgres, stores.redis
        self.settings = Settings(
            home=folder / "home",
            database_url=self.postgres.url,
            redis_url=self.redis.url,
            database_timeout=rules.DATABASE_TIMEOUT,
            lease=rules.LEASE,
            port=0,
        )
        fleet = _Fleet(self.settings, folder)
        fleet.without = without
        self.servers = [Member(fleet, f"server-{n}", "start", "--no-worker") for n in (1, 2)]
        self.workers = [Member(fleet, f"worker-{n}", "worker", **_WORKER) for n in (1, 2, 3)]
        self.members = self.servers + self.workers
        self.proxied = [self.servers[-1], self.workers[-1]]
        self.locks = collections.defaultdict(asyncio.Lock)
        """A member or a store suffers one fault at a time."""
        self.killed = set()

    @classmethod
    @contextlib.contextmanager
    def opened(cls, folder, without):
        with contextlib.ExitStack() as stack:
            cluster = cls(folder, stack.enter_context(EmbeddedServers(folder / "stores")), without)
            for member in cluster.proxied:
                for name, store in (("database", cluster.postgres), ("redis", cluster.redis)):
                    member.proxies[name] = stack.enter_context(Proxy(store, store.url, _KEEPALIVE))
            stack.callback(lambda: cluster.kill(cluster.others_than_stores()))
            yield cluster

    async def ready(self):
        for member in self.members:
            await member.ready()

    def kill(self, victims):
        reached = processes.send(signal.SIGKILL, victims)
        self.killed.update(process.pid for process in reached)
        return reached

    def bury_orphans(self):
        started = [self.postgres, self.redis, *(member.process for member in self.members)]
        processes.bury_orphans(but={each.pid for each in started})

    def others_than_stores(self):
        everyone = processes.descendants()
        stores = processes.family(self.postgres.pid) + processes.family(self.redis.pid)
        return [process for process in everyone if process not in stores and process.is_running()]

    async def shut_down(self):
        """Stop the members politely, and describe the processes that are still there then."""
        for member in self.members:
            member.process.popen.terminate()
        await within(_STOP_SECONDS, lambda: not self.others_than_stores())
        return [f"{processes.role(left)} {left.pid}" for left in self.others_than_stores()]
