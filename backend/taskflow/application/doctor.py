"""Examines an installation. It changes nothing."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from taskflow.application.ports.backlog import Backlog, Head
from taskflow.application.ports.metrics import Vitals
from taskflow.application.ports.workers import WorkerStore
from taskflow.application.probing import Answer, Probing
from taskflow.domain import diagnosis
from taskflow.domain.diagnosis import Diagnosis, Finding
from taskflow.domain.durations import format_elapsed
from taskflow.domain.errors import Unavailable
from taskflow.domain.fleet_reasons import lacks
from taskflow.domain.routes import Abilities
from taskflow.domain.users import Actor, Role
from taskflow.domain.workers import Worker

# In seconds.
_LONG_WAIT = 600
_OVERDUE = 60
_RECENTLY = timedelta(hours=1)
_WORKERS_READ = 1000
_MOST_NAMED = 5


class Doctor:
    def __init__(
        self,
        probing: Probing,
        vitals: Vitals,
        workers: WorkerStore,
        backlog: Backlog,
        latest_schema: int,
        host: str,
    ) -> None:
        self._probing = probing
        self._vitals = vitals
        self._workers = workers
        self._backlog = backlog
        self._latest_schema = latest_schema
        self._host = host

    async def examine(self, actor: Actor) -> Diagnosis:
        actor.require(Role.ADMIN, "examine the installation")
        probe = await self._probing.probe()
        findings = [*_of_loops(probe.stalled), _of_redis(probe.redis)]
        try:
            findings += await self._in_postgres()
        except Unavailable as error:
            findings.append(diagnosis.postgres_away(str(error)))
        return diagnosis.diagnosis_of(findings)

    async def _in_postgres(self) -> list[Finding]:
        vitals, live = await self._vitals.read(), await self._workers.live()
        return [
            *diagnosis.of_postgres(vitals),
            diagnosis.of_schema(vitals.schema, self._latest_schema),
            diagnosis.of_clock(vitals.skew, self._host),
            _of_fleet(live),
            *_of_lost(await self._recently_lost()),
            *await self._of_queues(live),
            *diagnosis.of_transactions(await self._vitals.transactions()),
        ]

    async def _recently_lost(self) -> list[str]:
        since = (await self._workers.clock()).now - _RECENTLY
        workers = await self._workers.page(None, _WORKERS_READ)
        return [w.name for w in workers if w.status == "lost" and w.heartbeat_at > since]

    async def _of_queues(self, live: Sequence[Worker]) -> list[Finding]:
        findings = [f for head in await self._backlog.heads() for f in _of_route(head, live)]
        if (late := -(await self._backlog.seconds_until_due() or 0)) > _OVERDUE:
            message = f"A run fell due {format_elapsed(late)} ago, and nothing has queued it."
            remedy = "Start a server or a worker. If one is running, see its log."
            findings.append(Finding("queues", "problem", message, remedy))
        return findings or [Finding("queues", "ok", "Every queued run has a worker to run it.")]


def _of_loops(stalled: Sequence[str]) -> Iterator[Finding]:
    if stalled:
        message = f"These loops make no progress: {', '.join(stalled)}."
        remedy = "See the server's log for the cause. If it names none, restart the server."
        yield Finding("server", "problem", message, remedy)


def _of_redis(answer: Answer) -> Finding:
    if answer.error:
        remedy = "Start Redis, or check TASKFLOW_REDIS_URL. Meanwhile runs go on, but start later."
        return diagnosis.failure("redis", answer.error, remedy, "warning")
    return Finding("redis", "ok", "Redis answers.")


def _of_fleet(live: Sequence[Worker]) -> Finding:
    if not (online := [worker for worker in live if worker.status == "online"]):
        message = "No worker is online, so nothing will run."
        return Finding("workers", "problem", message, "Start one with `taskflow worker`.")
    busy, slots = sum(w.running for w in online), sum(w.concurrency for w in online)
    message = f"{len(online):,} online, with {busy:,} of {slots:,} slots in use."
    return Finding("workers", "ok", message)


def _of_lost(names: Sequence[str]) -> Iterator[Finding]:
    if names:
        named = ", ".join(names[:_MOST_NAMED]) + ", …" * (len(names) > _MOST_NAMED)
        yield Finding(
            "workers",
            "warning",
            f"{len(names):,} stopped heartbeating in the last hour: {named}.",
            "See `taskflow workers logs`, and whether the machine ran out of memory.",
        )


def _of_route(head: Head, live: Sequence[Worker]) -> Iterator[Finding]:
    queue, waited = head.route.partition(" ")[0], format_elapsed(head.waited)
    waits = f"Run {head.position.run_id} has waited {waited} in the queue {queue!r}."
    if not any(Abilities(w.handlers, w.queues, w.host).cover(head.route) for w in live):
        for reason in lacks(head.route, live):
            yield Finding("queues", "problem", f"{waits} {reason.message}", reason.remedy)
    elif head.waited > _LONG_WAIT:
        yield Finding("queues", "warning", waits, "Start another worker, or raise --concurrency.")
