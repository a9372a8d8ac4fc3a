from tests.support.waiting import eventually

ONCE = {"maxAttempts": 1}


def outcomes(run):
    return [attempt["outcome"] for attempt in run["attempts"]]


async def test_runs_are_listed_newest_first_with_filters_and_pages(api):
    one, other = await api.job(), await api.job(queue="mail")
    a, b, c = (
        await api.enqueue(one),
        await api.enqueue(other),
        await api.enqueue(one, delayMs=10**7),
    )
    created = (await api.ok("POST", f"runs/{b}/cancel"))["createdAt"]

    assert await api.ids("runs", job=one) == [c, a]
    assert await api.ids("runs", queue="mail") == [b]
    assert await api.ids("runs", status="delayed,cancelled") == [c, b]
    assert await api.ids("runs", status=["queued", "cancelled"]) == [b, a]
    assert await api.ids("runs", since=created) == [c, b]
    assert await api.ids("runs", until=created) == [a]
    cursor = (await api.ok("GET", "runs?limit=2"))["nextCursor"]
    assert await api.ids("runs", cursor=cursor) == [a]
    assert (await api.ok("GET", "runs?limit=3"))["nextCursor"] is None


async def test_a_wait_that_runs_out_answers_with_the_status(api):
    run = await api.enqueue(await api.job())
    assert (await api.ok("GET", f"runs/{run}/result?waitMs=20"))["status"] == "queued"
    assert await api.refusal("POST", f"runs/{run}/retry") == (409, None)


async def test_bulk_actions_touch_only_what_matches(api):
    job, spared = await api.job(), await api.enqueue(await api.job())
    await api.ok("POST", f"jobs/{job}/runs/bulk", {"runs": [{}] * 2500})
    assert await api.ok("POST", "runs/cancel", {"ids": []}) == {"count": 0}
    assert await api.ok("POST", "runs/cancel", {"job": job}) == {"count": 2500}
    assert await api.ids("runs", status="queued") == [spared]
    assert await api.ok("POST", "dlq/purge", {"all": True}) == {"count": 0}
    assert await api.ok("POST", "runs/retry", {"all": True}) == {"count": 2500}


async def test_analytics_are_the_same_before_and_after_folding(api, services):
    job, other = await api.job(), await api.job(queue="mail")
    runs = [await api.enqueue(name) for name in (job, job, job, other)]
    await api.ok("POST", "runs/cancel", {"ids": runs[1:]})
    await api.ok("POST", f"runs/{runs[1]}/retry")
    for _ in range(2):
        found = await api.ok("GET", "analytics", params={"job": job, "minutes": 5, "days": 2})
        counts = {status: count for status, count in found["counts"].items() if count}
        assert counts == {"queued": 1, "retrying": 1, "cancelled": 1}
        for series, length in ((found["perMinute"], 5), (found["daily"], 2)):
            assert len(series) == length
            assert [sum(bucket[key] for bucket in series) for key in ("created", "cancelled")] == [
                3,
                2,
            ]
        assert (await api.ok("GET", "analytics?queue=mail"))["counts"]["cancelled"] == 1
        await services.counters.fold()


async def test_every_digit_survives_the_handler_and_a_retry(live_api):
    payload = '{"id":9007199254740993,"big":123456789012345678901234567890,"price":0.10}'
    path = f"jobs/{await live_api.job('echo')}/runs"
    run = (await live_api.ok("POST", path, content=f'{{"payload":{payload}}}'))["id"]
    await live_api.finished(run)
    await live_api.ok("POST", f"runs/{run}/retry")
    assert outcomes(await live_api.finished(run)) == ["succeeded", "succeeded"]
    assert (await live_api.get(f"runs/{run}")).text.count(payload) == 2
    assert payload in (await live_api.get(f"runs/{run}/result")).text
    assert await live_api.refusal("POST", f"runs/{run}/cancel") == (409, None)


async def test_a_log_is_paged_and_the_run_carries_its_end(live_api):
    lines = [str(n) for n in range(150)]
    run = await live_api.enqueue(await live_api.job("log"), payload={"message": "\n".join(lines)})
    assert [line["message"] for line in (await live_api.finished(run))["logs"]] == lines[50:]
    first = await live_api.ok("GET", f"runs/{run}/logs?limit=100")
    rest = await live_api.ok("GET", f"runs/{run}/logs?cursor={first['nextCursor']}")
    assert [line["message"] for line in first["items"] + rest["items"]] == lines


async def test_a_failing_run_is_tried_three_times_and_a_retry_keeps_its_history(live_api):
    job = await live_api.job("fail", retry={"delayMs": 0})
    run = await live_api.finished(await live_api.enqueue(job, payload={"message": "first"}))
    assert (run["status"], run["error"], run["attempt"]) == ("dead_lettered", "first", 3)
    await live_api.ok("POST", f"runs/{run['id']}/retry", {"payload": {"message": "second"}})
    attempts = (await live_api.finished(run["id"]))["attempts"]
    assert [attempt["error"] for attempt in attempts] == ["first"] * 3 + ["second"] * 3


async def test_dead_letters_are_listed_retried_and_purged(live_api):
    job = await live_api.job("slow", retry=ONCE, timeoutMs=50)
    late, broken = [await live_api.enqueue(job, payload={"ms": ms}) for ms in (60_000, "x")]
    assert outcomes(await live_api.finished(late)) == ["timed_out"]
    assert outcomes(await live_api.finished(broken)) == ["failed"]
    assert await live_api.ids("dlq", job=job) == [broken, late]

    assert await live_api.ok("POST", "dlq/retry", {"ids": [late]}) == {"count": 1}
    assert outcomes(await live_api.finished(late)) == ["timed_out"] * 2
    assert await live_api.ok("POST", "dlq/purge", {"job": job}) == {"count": 2}
    assert await live_api.refusal("GET", f"runs/{late}") == (404, None)
    assert not any((await live_api.ok("GET", f"analytics?job={job}"))["counts"].values())


async def test_a_running_run_names_its_worker_and_can_be_cancelled(live_api):
    run = await live_api.enqueue(await live_api.job("slow"), payload={"ms": 600_000})

    async def attempts():
        return (await live_api.ok("GET", f"runs/{run}"))["attempts"]

    [attempt] = await eventually(attempts)
    [worker] = (await live_api.ok("GET", "workers"))["items"]
    assert (attempt["workerId"], attempt["outcome"]) == (worker["id"], None)
    assert (worker["status"], worker["concurrency"]) == ("online", 10)
    await live_api.ok("POST", f"runs/{run}/cancel")
    assert outcomes(await live_api.finished(run)) == ["cancelled"]
