import logging

from taskflow.domain.errors import Unavailable
from taskflow.domain.workers import WorkerProfile
from taskflow.runtime.capture import current_attempt
from taskflow.runtime.reports import Logged
from taskflow.runtime.worker_log import WorkerLog
from tests.support.waiting import eventually

PROFILE = WorkerProfile(name="box:1", host="box", pid=1, queues=[], concurrency=1, lease_ms=60_000)


async def messages(api, worker, **query):
    page = await api.ok("GET", f"workers/{worker}/logs", params=query)
    return [line["message"] for line in page["items"]], page["nextCursor"]


def say(log, numbers):
    for number in numbers:
        log.add(Logged(0, "info", str(number)))


async def test_a_worker_is_found_by_its_id_or_its_name(api, services):
    earlier, latest = [str(await services.workers.register(PROFILE)) for _ in range(2)]
    assert (await api.ok("GET", f"workers/{earlier}"))["id"] == earlier
    assert (await api.ok("GET", "workers/box:1"))["id"] == latest
    for path in ("nobody", "999", "9" * 30, "a%00b", "nobody/logs"):
        assert await api.refusal("GET", f"workers/{path}") == (404, None)
    assert await api.refusal("GET", "workers/box:1/logs?cursor=x") == (422, "cursor")


async def test_the_last_thousand_lines_are_kept_and_can_be_followed(api, services):
    worker = await services.workers.register(PROFILE)
    log = WorkerLog(services.workers)
    for numbers in (range(1, 801), range(801, 1201)):
        async with log.kept(worker):
            say(log, numbers)
    assert await messages(api, worker, limit=2) == (["1199", "1200"], None)
    assert await messages(api, worker, cursor="0", limit=2) == (["201", "202"], "202")
    assert await messages(api, worker, cursor="1199") == (["1200"], None)
    assert await messages(api, worker, cursor="1200") == ([], None)


async def test_an_outage_keeps_only_the_latest_lines_and_repeats_none(api, services):
    sent = []

    class LosesItsFirstAnswer:
        async def append_log(self, worker_id, lines):
            await services.workers.append_log(worker_id, lines)
            sent.append(len(lines))
            if len(sent) == 1:
                raise Unavailable("no answer")

    worker = await services.workers.register(PROFILE)
    log = WorkerLog(LosesItsFirstAnswer())
    async with log.kept(worker):
        say(log, range(5000))
        await eventually(lambda: sent)
    assert sent == [1000, 1000]
    assert await messages(api, worker, limit=1000) == ([*map(str, range(4000, 5000))], None)


async def test_it_holds_what_taskflow_logs_and_nothing_of_handlers_or_requests(api, services):
    worker = await services.workers.register(PROFILE)
    async with WorkerLog(services.workers).kept(worker):
        logging.getLogger("my_app").warning("the app's")
        logging.getLogger("taskflow.api.rest").warning("a request's")
        outer = current_attempt.set(object())
        logging.getLogger("taskflow.sdk").warning("a handler's")
        current_attempt.reset(outer)
        logging.getLogger("taskflow.runtime").warning("ours\0", extra={"runs": 2})
    assert await messages(api, worker) == (["ours\ufffd runs=2"], None)


async def test_the_logs_of_workers_that_are_long_gone_are_pruned(api, services, sql):
    old, recent = [await services.workers.register(PROFILE) for _ in range(2)]
    for worker in (old, recent):
        async with (log := WorkerLog(services.workers)).kept(worker):
            say(log, [1])
    await sql.execute("UPDATE taskflow.workers SET heartbeat_at = '2020-01-01' WHERE id = $1", old)
    await services.workers.prune()
    assert [await messages(api, worker) for worker in (old, recent)] == [([], None), (["1"], None)]
