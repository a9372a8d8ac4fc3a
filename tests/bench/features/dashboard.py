"""What an open dashboard costs a draining worker."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from threading import Event, Thread

from tests.bench.features.pages import OVERVIEW, rest_client
from tests.bench.processes import BenchError
from tests.bench.stack import stack
from tests.bench.systems import COMMON_SLOTS
from tests.bench.targets import Row
from tests.support.listeners import over_socket_io

RUNS = 150_000

ROWS = [Row("Drain with the overview open", "open", "/s", "at least", 0.9, "unwatched")]


def measure(trials):
    return {"unwatched": _drain(trials, nullcontext), "open": _drain(trials, _open)}


def _drain(trials, watching):
    with stack(trials) as ours:
        ours.client.jobs.create({"name": "work", "handler": "noop"})
        ours.fill("work", [{"n": 0}] * RUNS)
        with watching(ours):
            return ours.drain_rate(ours.worker(COMMON_SLOTS), RUNS)


@contextmanager
def _open(ours):
    """Refetch once a second, as the overview does while events arrive."""
    closed = Event()

    def refetch():
        with rest_client(ours) as http:
            while not closed.is_set():
                for path in OVERVIEW:
                    http.get(path).raise_for_status()
                closed.wait(1)

    with _subscribed(ours), ThreadPoolExecutor(1) as pool:
        refetching = pool.submit(refetch)
        try:
            yield
        finally:
            closed.set()
        refetching.result()


@contextmanager
def _subscribed(ours):
    """As a run's page is: to everything, and to one run."""
    loop = asyncio.new_event_loop()
    subscription = over_socket_io(ours.url, ours.token, "all", f"run:{RUNS // 2}")
    heard = loop.run_until_complete(subscription.__aenter__())
    thread = Thread(target=loop.run_forever)
    thread.start()
    try:
        yield
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.run_until_complete(subscription.__aexit__(None, None, None))
        loop.close()
    if "succeeded" not in heard.statuses(RUNS // 2):
        raise BenchError("the subscriber never learnt that its run had ended")
