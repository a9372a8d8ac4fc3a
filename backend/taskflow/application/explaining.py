"""Says why a run is not running, which every role may ask."""

from taskflow.application.ports.definitions import JobStore, QueueStore
from taskflow.application.ports.standings import Standings, Steps
from taskflow.application.ports.workers import WorkerStore
from taskflow.application.results import Results
from taskflow.domain import fleet_reasons, reasons
from taskflow.domain.documents import parse_id
from taskflow.domain.jobs import Job
from taskflow.domain.limits import Gate, Stage, parse_gate
from taskflow.domain.queues import Queue
from taskflow.domain.reasons import MOST_NAMED, Reason, Standing, Why
from taskflow.domain.runs import FINISHED, MOST_AHEAD, RunStatus


class Explaining:
    def __init__(
        self,
        standings: Standings,
        results: Results,
        jobs: JobStore,
        queues: QueueStore,
        workers: WorkerStore,
        steps: Steps,
    ) -> None:
        self._standings = standings
        self._results = results
        self._jobs = jobs
        self._queues = queues
        self._workers = workers
        self._steps = steps

    async def why(self, run_id: str) -> Why:
        number = parse_id(run_id, "run")
        # It goes round again only if the run is retried between the two reads.
        while (run := await self._standings.of_run(number)) is None:
            result = await self._results.current(run_id)
            if result.status in FINISHED:
                return Why(result.id, result.status, [reasons.of_finished(result)])
        if run.status is RunStatus.RUNNING:
            found = [*fleet_reasons.of_running(run, await self._workers.live())]
        else:
            found = [*await self._holds(number, run), *reasons.of_expiry(run)]
            if all(reason.kind == "expires" for reason in found):
                found.insert(0, reasons.READY)
        return Why(str(number), run.status, found)

    async def _holds(self, run_id: int, run: Standing) -> list[Reason]:
        """In the order in which the run meets them."""
        [job] = await self._jobs.by_ids([run.job_id])
        queue = await self._queues.find(run.queue)
        owners: list[Job | Queue] = [job, queue] if queue else [job]
        found = [*reasons.of_delay(run)]
        if run.awaits_steps:
            count, first = await self._steps.unmet_parents(run_id, MOST_NAMED)
            found += [reasons.of_steps(count, first)] if count else []
        for owner in owners:
            found += reasons.of_pause(owner, run.now)
        is_in_line = run.due_at is None and not run.awaits_steps
        if is_in_line and run.gate:
            for gate in (gate for owner in owners for gate in owner.gates):
                found += await self._limits(run, gate, job)
        found += fleet_reasons.of_workers(run, await self._workers.live())
        if is_in_line:
            found += reasons.of_line(await self._standings.ahead(run, MOST_AHEAD))
        return found

    async def _limits(self, run: Standing, gate: Gate, job: Job) -> list[Reason]:
        name = run.first_gate if gate.stage is Stage.KEY else gate.name
        if name is None or gate.stage <= run.passed:
            return []
        seen = await self._standings.occupancy(gate.stage, name)
        return [*reasons.of_limits(gate, parse_gate(name)[2], seen, job, run.now)] if seen else []
