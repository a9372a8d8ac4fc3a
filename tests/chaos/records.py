"""Reads what the product recorded: now and then during the faults, and all of it at the end."""

import asyncio
import contextlib
import math
import sys

import asyncpg

from tests.chaos.cluster import within
from tests.chaos.evidence import Attempt, Run, Ticks

_OUTCOMES = """
SELECT run_id, number, outcome FROM taskflow.attempts WHERE run_id > $1 OR run_id = ANY($2)
UNION ALL SELECT id, 0, status FROM taskflow.finished_runs WHERE id > $1 OR id = ANY($2)
"""
_RUNS = """
SELECT run.id, jobs.name, status, attempt, (payload::json ->> 'tag')::int, result,
    (overrides::json ->> 'tick')::timestamptz
FROM (
    SELECT id, job_id, status, attempt, payload, result, overrides FROM taskflow.finished_runs
    UNION ALL SELECT id, job_id, status, attempt, payload, NULL, overrides FROM taskflow.runs
) AS run JOIN taskflow.jobs ON jobs.id = job_id
"""
_ATTEMPTS = (
    "SELECT run_id, number, outcome, report ->> 'error' FROM taskflow.attempts ORDER BY 1, 2"
)
_TICKS = """
SELECT name, outcome, at, last_at, count, run_id
FROM taskflow.ticks JOIN taskflow.jobs ON jobs.id = job_id ORDER BY at
"""
_UNFINISHED_WORKFLOWS = "SELECT id FROM taskflow.workflows WHERE status = 'running'"
_OUTAGE = OSError, asyncpg.PostgresError, asyncpg.InterfaceError, asyncpg.InternalClientError


class Records:
    def __init__(self, url, evidence):
        self._url = url
        self._evidence = evidence
        self._newest = 0
        self._unfinished = []
        self.backlog = math.inf

    async def watch(self):
        while True:
            with contextlib.suppress(*_OUTAGE):
                async with self._connection() as connection:
                    while True:
                        await self._look(connection)
                        await asyncio.sleep(0.3 + self.backlog / 10_000)  # A look is not free.
            await asyncio.sleep(0.2)

    async def drain(self, patience):
        """Until no run is unfinished, or none has finished for so many seconds."""
        # A look that is under way may have missed the last runs.
        self.backlog = math.inf
        await within(patience, lambda: self.backlog < math.inf)
        self.backlog = fewest = math.inf
        waited = 0
        while fewest and waited < patience:
            await asyncio.sleep(0.1)
            waited = 0 if self.backlog < fewest else waited + 0.1
            fewest = min(fewest, self.backlog)

    async def collect(self):
        evidence = self._evidence
        async with self._connection() as connection:
            for row in await connection.fetch(_RUNS):
                if evidence.runs.setdefault(row[0], run := Run(*row)) is not run:
                    evidence.surprises.append(f"run {run.id} is both finished and unfinished")
            evidence.attempts = [Attempt(*row) for row in await connection.fetch(_ATTEMPTS)]
            evidence.ticks = [Ticks(*row) for row in await connection.fetch(_TICKS)]
            unfinished = await connection.fetch(_UNFINISHED_WORKFLOWS)
            evidence.unfinished_workflows = [row[0] for row in unfinished]

    async def _look(self, connection):
        """At the runs that are new, or were unfinished last time."""
        [(unfinished,)] = await connection.fetch("SELECT ARRAY(SELECT id FROM taskflow.runs)")
        rows = await connection.fetch(_OUTCOMES, self._newest, self._unfinished)
        self._evidence.witnessed.update((run, n, sys.intern(outcome)) for run, n, outcome in rows)
        self._newest = max([self._newest, *unfinished, *(row[0] for row in rows)])
        self._unfinished, self.backlog = unfinished, len(unfinished)

    @contextlib.asynccontextmanager
    async def _connection(self):
        planner = {"plan_cache_mode": "force_custom_plan"}
        connection = await asyncpg.connect(self._url, command_timeout=120, server_settings=planner)
        try:
            yield connection
        finally:
            connection.terminate()
