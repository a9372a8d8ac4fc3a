import os
import subprocess
import sys

import psutil
import pytest

from taskflow.domain.workers import WorkerProfile
from taskflow.infrastructure.postgres import census
from taskflow.runtime.sampler import usage_of
from tests.support.waiting import eventually

PROFILE = WorkerProfile(name="box:1", host="box", pid=1, queues=[], concurrency=1, lease_ms=60_000)
HOG = "held = b'x' * 100_000_000; print(flush=True); input()"


async def samples(api, **query):
    found = (await api.ok("GET", "worker-samples", params=query))["items"]
    return [(one["workerId"], one["cpuPercent"], one["memoryBytes"]) for one in found]


async def counts(api, **query):
    found = (await api.ok("GET", "analytics", params=query))["counts"]
    return {status: count for status, count in found.items() if count}


def test_usage_covers_what_an_executor_started_and_no_other_child():
    command = ["sh", "-c", '"$0" -c "$1"; true', sys.executable, HOG]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as executor:
        executor.stdout.readline()
        alone, together = usage_of([]), usage_of([executor.pid])
        executor.communicate(b"\n")
    assert alone.memory_bytes == pytest.approx(psutil.Process(os.getpid()).memory_info().rss, 0.1)
    assert together.memory_bytes - alone.memory_bytes > 100_000_000
    assert usage_of([executor.pid]).cpu_seconds > alone.cpu_seconds


async def test_samples_are_merged_bounded_and_pruned(api, services, sql):
    live, gone = [await services.workers.register(PROFILE) for _ in range(2)]
    await sql.execute(
        "INSERT INTO taskflow.worker_samples SELECT id, now() - n * interval '15 s', 50, 7 "
        "FROM taskflow.workers, generate_series(1, 6000) AS n"
    )
    await services.workers.heartbeat(gone, "stopped", [], 0)
    day = await samples(api, minutes=1440)
    assert len(day) in (120, 121)
    assert set(day) == {(str(live), 50, 7)}
    assert set(await samples(api, worker=gone)) == {(str(gone), 50, 7)}
    assert await api.refusal("GET", "worker-samples?worker=nobody") == (404, None)
    assert await api.refusal("GET", "worker-samples?minutes=1441") == (422, "minutes")

    await services.workers.add_sample(live, 12.5, 9)
    shown = await api.ok("GET", f"workers/{live}")
    assert (shown["cpuPercent"], shown["memoryBytes"]) == (12.5, 9)
    await sql.execute("UPDATE taskflow.workers SET heartbeat_at = '2020-01-01' WHERE id = $1", gone)
    await services.workers.prune()
    kept = await sql.fetchrow(
        "SELECT array_agg(DISTINCT worker_id), max(at) - min(at) <= '1 day' "
        "FROM taskflow.worker_samples"
    )
    assert tuple(kept) == ([live], True)


async def test_a_large_backlog_shares_a_census_until_it_is_old_or_half_gone(api, monkeypatch):
    monkeypatch.setattr(census, "EXACT_UP_TO", 3)
    monkeypatch.setattr(census, "_REST_PER_SCAN", 1e9)
    monkeypatch.setattr(census, "_LONGEST_USE", 1e9)
    big, small = await api.job(queue="big"), await api.job(queue="small")
    await api.enqueue(small)
    runs = []
    for total in range(2, 5):
        runs.append(await api.enqueue(big))
        assert await counts(api) == {"queued": total}

    for _ in range(5):
        await api.enqueue(big)
    await api.ok("POST", f"runs/{runs[0]}/cancel")
    assert await counts(api) == {"queued": 4, "cancelled": 1}
    assert await counts(api, job=small) == await counts(api, queue="small") == {"queued": 1}

    async def caught_up():
        return await counts(api, job=big) == {"queued": 7, "cancelled": 1}

    with monkeypatch.context() as eager:
        eager.setattr(census, "_REST_PER_SCAN", 0)
        await eventually(caught_up)

    await api.ok("POST", "queues/big/clear")
    assert await counts(api) == {"queued": 1, "cancelled": 8}
    assert (await api.ok("GET", "queues/big"))["oldestWaitMs"] is None
