"""Reads the installation's figures from Postgres, so that any one server can answer for all."""

from taskflow.application.ports.definitions import QueueStore
from taskflow.application.ports.metrics import MetricStore, Vitals
from taskflow.application.ports.runs import Counters
from taskflow.application.ports.workers import WorkerStore
from taskflow.application.probing import Probing
from taskflow.domain.metrics import Figures, QueueFigures


class Metrics:
    def __init__(
        self,
        store: MetricStore,
        counters: Counters,
        queues: QueueStore,
        workers: WorkerStore,
        vitals: Vitals,
        probing: Probing,
        version: str,
    ) -> None:
        self._store = store
        self._counters = counters
        self._queues = queues
        self._workers = workers
        self._vitals = vitals
        self._probing = probing
        self._version = version

    async def read(self) -> Figures:
        """Every role may."""
        probe = await self._probing.probe()
        transactions = await self._vitals.transactions()
        return Figures(
            self._version,
            await self._store.counters(),
            await self._store.histograms(),
            await self._of_queues(),
            await self._workers.live(),
            max((transaction.seconds or 0 for transaction in transactions), default=0),
            {"postgres": probe.postgres.seconds, "redis": probe.redis.seconds},
            len(probe.stalled),
        )

    async def _of_queues(self) -> list[QueueFigures]:
        loads = await self._counters.of_queues()
        paused = {queue.name: queue.status == "paused" for queue in await self._queues.page()}
        figures = []
        # A removed queue may still hold dead letters.
        for name in sorted(paused.keys() | loads.keys()):
            counts, wait_ms = loads.get(name, ({}, None))
            figures.append(
                QueueFigures(name, paused.get(name, False), counts, (wait_ms or 0) / 1000)
            )
        return figures
