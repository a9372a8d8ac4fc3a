"""One trial: start everything, send runs while faults strike, heal, drain, and gather evidence."""

import asyncio
import math
import random
import time
from collections import Counter

import httpx

from taskflow.bootstrap.services import migrate_database
from tests.chaos.cluster import Cluster, within
from tests.chaos.evidence import Evidence
from tests.chaos.faults import FAULTS
from tests.chaos.ledger import read_executions
from tests.chaos.records import Records
from tests.chaos.traffic import Traffic
from tests.faults.ledger import Ledger
from tests.support.mock_http import MockHttp

_FAULTS_AT_ONCE = 3
_SECONDS_BETWEEN_FAULTS = 0.3
# By how many faults' shares the runs may be ahead, so that workers are seldom idle.
_LEAD = 6
# Shorter than a long freeze, so that some requests are given up and served all the same.
_REQUEST_SECONDS = 3


class Trial:
    def __init__(self, options, folder, say):
        self.evidence = Evidence()
        self.struck = Counter()
        self._options = options
        self._folder = folder
        self._say = say
        self._striking = 0

    async def run(self):
        evidence = self.evidence
        with Cluster.opened(self._folder, self._options.without) as cluster, MockHttp() as endpoint:
            await migrate_database(cluster.settings)
            records = Records(cluster.postgres.url, evidence)
            client = httpx.AsyncClient(timeout=_REQUEST_SECONDS, trust_env=False, verify=False)
            async with client, asyncio.TaskGroup() as group:
                keepers = [group.create_task(member.keep_running()) for member in cluster.members]
                await cluster.ready()
                keepers.append(group.create_task(records.watch()))
                traffic = Traffic(cluster, records, evidence, client)
                await traffic.set_up(endpoint)
                await self._storm(cluster, traffic)

                self._say("healed; draining")
                Ledger(self._folder).open("healed")
                await traffic.pause_schedules()
                await records.drain(self._options.patience)
                await cluster.ready()
                for task in keepers:
                    task.cancel()
            self._say("stopping")
            evidence.left_behind = await cluster.shut_down()
            evidence.surprises += [death for member in cluster.members for death in member.deaths]
            evidence.killed = cluster.killed
            self._say("checking")
            await records.collect()
        evidence.executions = read_executions(self._folder)

    async def _storm(self, cluster, traffic):
        """Runs and faults keep step, so that each share of the runs meets its share of faults."""
        options = self._options
        deadline = time.monotonic() + options.seconds
        wanted, deck = options.faults or math.inf, self._deck()

        def share(faults):
            return options.runs * min(faults / wanted, 1)

        def is_done():
            has_counts = options.runs or options.faults
            enough = traffic.accepted >= options.runs and self.struck.total() >= options.faults
            return (has_counts and enough) or time.monotonic() > deadline

        def may_strike():
            begun = self.struck.total() + self._striking
            traffic.quota = share(begun + _LEAD) if options.runs and options.faults else math.inf
            is_due = begun < wanted and traffic.accepted >= share(begun)
            return is_due and self._striking < _FAULTS_AT_ONCE

        async with asyncio.TaskGroup() as group:
            for send in (traffic.send_bulk, traffic.send_variety, traffic.send_workflows):
                group.create_task(send(self._chance(send.__name__)))
            while await within(math.inf, lambda: is_done() or may_strike()) and not is_done():
                self._striking += 1
                group.create_task(self._strike(*next(deck), cluster, traffic))
                await asyncio.sleep(_SECONDS_BETWEEN_FAULTS)
            # The last faults meet traffic too.
            await within(math.inf, lambda: not self._striking)
            traffic.is_over = True

    async def _strike(self, name, chance, cluster, traffic):
        self._say(f"{name}, at {traffic.accepted:,} runs")
        if await FAULTS[name](cluster, traffic, chance):
            self.struck[name] += 1
        cluster.bury_orphans()
        self._striking -= 1

    def _deck(self):
        """Every kind of fault once, in a shuffled order, again and again."""
        chance, names = self._chance("faults"), self._options.only
        while True:
            for name in chance.sample(names, len(names)):
                yield name, random.Random(chance.random())

    def _chance(self, purpose):
        return random.Random(f"{self._options.seed} {purpose}")
