from urllib.parse import quote


async def test_a_job_is_found_by_name_or_id_and_its_name_is_its_own(api):
    job = await api.ok("POST", "jobs", {"name": "notify", "handler": "log"})
    assert (job["status"], job["queue"]) == ("active", "default")
    assert await api.ok("GET", "jobs/notify") == await api.ok("GET", f"jobs/{job['id']}") == job
    assert await api.refusal("POST", "jobs", {"name": "notify", "handler": "noop"}) == (409, None)
    other = await api.job()
    assert await api.refusal("PATCH", f"jobs/{other}", {"name": "notify"}) == (409, None)


async def test_any_accepted_name_works_in_a_url(api):
    for name in ("nightly report", "50%25 off?#", "=1+1", "größe ✅", "a.b;c", "runs"):
        await api.job(name=name)
        run = await api.ok("POST", f"jobs/{quote(name, safe='')}/runs")
        assert run["job"] == name
        assert await api.ids("runs", job=name) == [run["id"]]


async def test_a_patch_merges_objects_resets_nulls_and_replaces_the_payload(api):
    job = await api.job(priority=5, retry={"maxAttempts": 7}, payload={"a": 1, "n": 2**53 + 1})
    changed = await api.ok("PATCH", f"jobs/{job}", {"priority": None, "retry": {"delayMs": 5}})
    assert changed["priority"] is None
    assert changed["retry"] == {"maxAttempts": 7, "delayMs": 5}
    assert changed["payload"] == {"a": 1, "n": 2**53 + 1}
    changed = await api.ok("PATCH", f"jobs/{job}", {"payload": {"b": None}})
    assert changed["payload"] == {"b": None}


async def test_an_edit_applies_to_the_very_next_run(api):
    job = await api.job()
    await api.enqueue(job)
    await api.ok("PATCH", f"jobs/{job}", {"queue": "mail", "priority": 9, "payload": [1]})
    run = await api.ok("POST", f"jobs/{job}/runs")
    assert (run["queue"], run["priority"], run["payload"]) == ("mail", 9, [1])
    assert await api.refusal("PATCH", f"jobs/{job}", {"handler": "log"}) == (409, None)


async def test_jobs_are_listed_by_name_with_filters_and_pages(api):
    for name, queue in (("c", "mail"), ("a_1", "default"), ("ab1", "mail"), ("Éa", "default")):
        await api.job(name=name, queue=queue)
    await api.ok("POST", "jobs/c/pause")

    async def names(**query):
        return [job["name"] for job in (await api.ok("GET", "jobs", params=query))["items"]]

    assert await names(q="A_") == ["a_1"]
    assert await names(queue="mail", status="active") == ["ab1"]
    cursor = (await api.ok("GET", "jobs?limit=2"))["nextCursor"]
    assert await names(cursor=cursor) == await names(offset=2) == ["c", "Éa"]


async def test_a_paused_job_holds_its_old_and_new_runs(api):
    job = await api.job()
    old = await api.enqueue(job)
    assert (await api.ok("POST", f"jobs/{job}/pause"))["status"] == "paused"
    new = await api.enqueue(job)
    assert await api.ids("runs", status="waiting") == [new, old]


async def test_removing_a_job_cancels_its_runs_keeps_their_history_and_frees_the_name(api):
    job = await api.ok("POST", "jobs", {"name": "old", "handler": "noop"})
    run = await api.enqueue("old")
    await api.ok("DELETE", "jobs/old")
    assert await api.refusal("POST", "jobs/old/runs") == (404, None)
    assert await api.refusal("POST", f"runs/{run}/retry") == (409, None)
    assert await api.ids("runs", job=job["id"], status="cancelled") == [run]
    await api.job(name="old")
    assert await api.ids("runs", job="old") == []


async def test_a_removal_that_stops_halfway_is_finished_later(api, services, sql):
    kept, removed = await api.job(), await api.job()
    await api.ok("POST", f"jobs/{kept}/pause")
    waiting, stranded = await api.enqueue(kept), await api.enqueue(removed)
    # What the removal's first transaction leaves.
    await api.ok("POST", f"jobs/{removed}/pause")
    await services.job_store.remove((await services.jobs.get(removed)).id)

    await services.jobs.finish_removals()

    assert await api.ids("runs", status="cancelled") == [stranded]
    assert await api.ids("runs", status="waiting") == [waiting]
    assert await sql.fetchval("SELECT count(*) FROM taskflow.gates") == 1
