"""The figures in Prometheus's text format."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import TypeAlias

from taskflow.domain.histograms import BOUNDS, Histogram
from taskflow.domain.metrics import Figures, JobInQueue
from taskflow.domain.runs import FINISHED, UNFINISHED, RunStatus
from taskflow.domain.workers import LIVE

MEDIA_TYPE = "text/plain; version=0.0.4"

_Samples: TypeAlias = Iterable[tuple[str, float]]
_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})


def exposition(figures: Figures) -> str:
    parts = _counters, _histograms, _queues, _fleet, _server
    return "".join(chain.from_iterable(part(figures) for part in parts))


def _counters(figures: Figures) -> Iterator[str]:
    jobs = [(_of_job(key), counts) for key, counts in figures.counters.items()]

    def counter(name: str, meaning: str, by_labels: Mapping[str, str]) -> Iterator[str]:
        # Zeros too, or `increase` would miss the first of anything.
        samples = (
            (labels + more, counts.get(stored, 0))
            for labels, counts in jobs
            for more, stored in by_labels.items()
        )
        return _family(name, "counter", meaning, samples)

    outcomes = {f",{_labels(outcome=status)}": status for status in FINISHED}
    yield from counter("runs_created_total", "Runs accepted.", {"": "created"})
    yield from counter("runs_finished_total", "Runs that reached an end.", outcomes)
    yield from counter("retries_total", "Attempts that led to another.", {"": "retried"})
    yield from counter("ticks_missed_total", "Ticks that came too late.", {"": "ticks_missed"})
    yield from counter("ticks_skipped_total", "Ticks that overlapped.", {"": "ticks_skipped"})


def _histograms(figures: Figures) -> Iterator[str]:
    waits, durations = figures.histograms["wait"], figures.histograms["duration"]
    yield from _histogram("attempt_wait_seconds", "From falling due to starting.", waits)
    yield from _histogram("attempt_duration_seconds", "From starting to ending.", durations)


def _queues(figures: Figures) -> Iterator[str]:
    queues = [(_labels(queue=queue.name), queue) for queue in figures.queues]
    unfinished = [
        (f"{labels},{_labels(status=status)}", queue.counts.get(status, 0))
        for labels, queue in queues
        for status in UNFINISHED
    ]
    dead = [(labels, queue.counts.get(RunStatus.DEAD_LETTERED, 0)) for labels, queue in queues]
    waits = [(labels, queue.oldest_wait) for labels, queue in queues]
    paused = [(labels, int(queue.is_paused)) for labels, queue in queues]
    yield from _gauge("runs", "Unfinished runs.", unfinished)
    yield from _gauge("dead_letters", "Runs in the dead-letter queue.", dead)
    yield from _gauge("queue_oldest_wait_seconds", "Of the runs that are due to start.", waits)
    yield from _gauge("queue_paused", "1 while the queue is paused.", paused)


def _fleet(figures: Figures) -> Iterator[str]:
    workers = figures.workers
    by_status = [
        (_labels(status=status), sum(worker.status == status for worker in workers))
        for status in LIVE
    ]
    slots, busy = sum(w.concurrency for w in workers), sum(w.running for w in workers)
    yield from _gauge("workers", "Workers that hold a lease.", by_status)
    yield from _gauge("worker_slots", "Slots of those workers.", [("", slots)])
    yield from _gauge("worker_slots_busy", "Slots in use at the last heartbeat.", [("", busy)])
    oldest = [("", figures.oldest_transaction)]
    yield from _gauge("oldest_transaction_seconds", "Of those that hold back vacuum.", oldest)


def _server(figures: Figures) -> Iterator[str]:
    stores = [(_labels(store=store), took) for store, took in figures.latencies.items()]
    up = [(labels, int(took is not None)) for labels, took in stores]
    latencies = [(labels, took) for labels, took in stores if took is not None]
    stalled = [("", figures.stalled_loops)]
    yield from _gauge("store_up", "1 if the store answers this server.", up)
    yield from _gauge("store_latency_seconds", "A round trip from this server.", latencies)
    yield from _gauge("stalled_loops", "Loops of this server that make no progress.", stalled)
    yield from _gauge("build_info", "This server.", [(_labels(version=figures.version), 1)])


def _histogram(name: str, meaning: str, series: Mapping[JobInQueue, Histogram]) -> Iterator[str]:
    yield from _family(name, "histogram", meaning, ())
    for key, histogram in series.items():
        labels, count = _of_job(key), 0
        for bound in BOUNDS:
            count += histogram.counts.get(bound, 0)
            limit = f"{bound:g}".replace("inf", "+Inf")
            yield _sample(f"{name}_bucket", f'{labels},le="{limit}"', count)
        yield _sample(f"{name}_sum", labels, histogram.seconds)
        yield _sample(f"{name}_count", labels, count)


def _gauge(name: str, meaning: str, samples: _Samples) -> Iterator[str]:
    return _family(name, "gauge", meaning, samples)


def _family(name: str, kind: str, meaning: str, samples: _Samples) -> Iterator[str]:
    yield f"# HELP taskflow_{name} {meaning}\n# TYPE taskflow_{name} {kind}\n"
    for labels, value in samples:
        yield _sample(name, labels, value)


def _sample(name: str, labels: str, value: float) -> str:
    return f"taskflow_{name}{{{labels}}} {value}\n" if labels else f"taskflow_{name} {value}\n"


def _of_job(key: JobInQueue) -> str:
    # Prometheus keeps the label `job` for itself.
    return _labels(queue=key.queue, job_name=key.job)


def _labels(**values: str) -> str:
    return ",".join(f'{name}="{value.translate(_ESCAPES)}"' for name, value in values.items())
