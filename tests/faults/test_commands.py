"""Commands on real workers: nothing outlives its run, and a queue's limit holds."""

import asyncio
import os
import signal

import psutil

from tests.faults.rig import ENDLESS_LEASE, LEASE, gone
from tests.support.waiting import eventually

# Prints the IDs of a shell and of a child that holds its stdout.
LEAVES_A_CHILD = ["sh", "-c", "sleep 600 & echo $$ $!; wait"]


def worker(fleet, lease=ENDLESS_LEASE, **settings):
    return fleet.worker(allow_commands=True, lease=lease, **settings)


async def send(api, args, queue="default", **options):
    return (await api.ok("POST", f"queues/{queue}/commands", {"args": args, **options}))["id"]


async def log_of(api, run):
    return [line["message"] for line in (await api.ok("GET", f"runs/{run}/logs"))["items"]]


async def printed_pids(api, run):
    return [int(pid) for pid in (await eventually(lambda: log_of(api, run)))[0].split()]


async def story(api, run):
    finished = await api.finished(run)
    return [attempt["outcome"] for attempt in finished["attempts"]], finished["status"]


async def test_the_group_goes_on_timeout_cancel_and_the_death_of_its_executor(api, fleet):
    worker(fleet)
    timed = await send(api, LEAVES_A_CHILD, timeoutMs=1000)
    cancelled, orphaned = [await send(api, LEAVES_A_CHILD) for _ in range(2)]
    pids = {run: await printed_pids(api, run) for run in (timed, cancelled, orphaned)}

    await api.ok("POST", f"runs/{cancelled}/cancel")
    assert await story(api, cancelled) == (["cancelled"], "cancelled")
    assert await story(api, timed) == (["timed_out"], "dead_lettered")
    await gone(*pids[timed], *pids[cancelled])

    psutil.Process(pids[orphaned][0]).parent().kill()
    assert await story(api, orphaned) == (["lost"], "dead_lettered")
    await gone(*pids[orphaned])

    [listed] = (await api.ok("GET", "workers"))["items"]

    async def worker_log():
        text = (await api.get(f"workers/{listed['name']}/logs")).text
        return "replacing an executor" in text and text

    text = await eventually(worker_log)
    assert "the worker is ready" in text
    assert "{} {}".format(*pids[orphaned]) not in text


async def test_a_queue_of_one_keeps_its_order_across_workers_and_frees_a_dead_holders_slot(
    api, fleet
):
    await api.ok("POST", "queues", {"name": "line", "maxParallel": 1, "dir": str(fleet.folder)})
    await api.ok("POST", "queues/line/pause")
    step = 'echo "in $1" >> turns; sleep 0.02; echo "out $1" >> turns'
    runs = [await send(api, ["sh", "-c", step, "sh", str(n)], "line") for n in range(8)]
    holder = await send(api, LEAVES_A_CHILD, "line")
    behind = await send(api, ["true"], "line")
    starts = [asyncio.to_thread(worker, fleet, lease=LEASE * 2) for _ in range(2)]
    await asyncio.gather(*starts)
    await api.ok("POST", "queues/line/resume")

    pids = await printed_pids(api, holder)
    turns = (fleet.folder / "turns").read_text().splitlines()
    assert turns == [f"{edge} {n}" for n in range(len(runs)) for edge in ("in", "out")]
    assert (await api.ok("GET", f"runs/{behind}"))["status"] == "waiting"

    supervisor = psutil.Process(pids[0]).parent().ppid()
    assert supervisor in [process.pid for process in fleet.processes]
    os.kill(supervisor, signal.SIGKILL)
    await gone(*pids)
    assert await story(api, holder) == (["lost"], "dead_lettered")
    assert await story(api, behind) == (["succeeded"], "succeeded")


async def test_a_command_waits_for_a_worker_that_allows_it_on_its_host(api, fleet):
    await asyncio.gather(
        asyncio.to_thread(fleet.worker, hostname="wanted", lease=ENDLESS_LEASE),
        asyncio.to_thread(worker, fleet, hostname="other"),
    )
    pinned = await send(api, ["true"], host="wanted", priority=100)
    anywhere = await api.finished(await send(api, ["true"]))
    assert anywhere["attempts"][0]["worker"].startswith("other:")
    noop = await api.finished(await api.enqueue(await api.job(host="wanted")))
    assert noop["attempts"][0]["worker"].startswith("wanted:")
    assert (await api.ok("GET", f"runs/{pinned}"))["status"] == "queued"

    allowing = worker(fleet, hostname="wanted")
    [attempt] = (await api.finished(pinned))["attempts"]
    assert (attempt["worker"], attempt["exitCode"]) == (f"wanted:{allowing.pid}", 0)


async def test_what_a_command_is_given_stays_text_and_holds_no_credential(api, fleet):
    secret = "correct-horse-battery"
    output = fleet.folder / "output"
    (fleet.folder / "x").touch()
    await api.ok("PUT", "secrets/key", {"value": secret})
    queue = {"name": "say", "template": "printf '<%s>\\n' {} {...}", "output": str(output)}
    await api.ok("POST", "queues", queue)
    process = worker(fleet)

    values = ["; rm x", "$(rm x)", "a  b", "{}", "${HOME}"]
    await api.finished(run := await send(api, values, "say"))
    assert await log_of(api, run) == [f"<{value}>" for value in values]
    assert output.read_text().splitlines() == await log_of(api, run)
    assert (fleet.folder / "x").exists()

    config = {"command": "env; exit 4", "shell": True, "env": {"KEY": "${secret:key}"}}
    job = await api.job("command", config=config)
    failed = await api.finished(await api.enqueue(job, payload={"a": "${secret:key}"}))
    assert [attempt["exitCode"] for attempt in failed["attempts"]] == [4]
    seen = dict(line.split("=", 1) for line in await log_of(api, failed["id"]))
    assert (seen["KEY"], seen["TASKFLOW_JOB"]) == ("********", job)
    assert seen["TASKFLOW_PAYLOAD"] == '{"a":"${secret:key}"}'
    assert not fleet.settings.as_environment().keys() & seen.keys()
    assert secret not in f"{failed} {process.output}"
