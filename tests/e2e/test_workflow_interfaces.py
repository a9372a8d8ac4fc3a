"""Workflows as people use them: from Python and from the command line."""

import importlib
import json

import psycopg
import pytest

from taskflow import RunFailed, Work
from tests.support import workflow_app
from tests.support.fleet import TASKFLOW
from tests.support.waiting import PATIENCE


@pytest.fixture
def jobs(fleet, monkeypatch):
    for name, value in fleet.settings.as_environment().items():
        monkeypatch.setenv(name, value)
    yield importlib.reload(workflow_app)
    workflow_app.app.close_sync()


async def test_steps_read_their_parents(fleet, jobs):
    fleet.worker(app="tests.support.workflow_app:app")
    async with jobs.app as app:
        flow = app.workflow("squares")
        squares = flow.add(jobs.square.batch({"n": n} for n in range(1500)))
        one = flow.add(Work.step("square", {"n": 2}))
        flow.add(jobs.total.step(), after=[squares, one]).then(jobs.describe.step())
        handle = await flow.submit(idempotency_key="k")
        expected = [n * n for n in range(1500)]
        assert await handle.result(timeout=PATIENCE) == f"{sum(expected) + 4} after total"
        assert await handle.result(squares) == expected
        assert await app.workflow_handle(handle.id).result("square-2") == 4
        assert (await flow.submit(idempotency_key="k")).id == handle.id

        flow = app.workflow("partly")
        some = flow.add(jobs.square.batch([{"n": 3}, {"n": -1}]))
        anyway = some.then(jobs.total.step(), when="finished")
        handle = await flow.submit()
        assert await handle.result(anyway, timeout=PATIENCE) == 9
        with pytest.raises(RunFailed, match="negative"):
            await handle.result()


async def test_a_workflow_commits_or_rolls_back_with_its_caller(jobs, settings, sql):
    flow = jobs.app.workflow("shared fate")
    flow.add(jobs.square.step(n=1)).then(jobs.total.step())
    count = "SELECT (SELECT count(*) FROM taskflow.workflows), count(*) FROM taskflow.runs"
    with psycopg.connect(settings.database_url) as connection:
        flow.submit_sync(connection=connection, idempotency_key="k")
        connection.rollback()
        assert tuple(await sql.fetchrow(count)) == (0, 0)
        handle = flow.submit_sync(connection=connection, idempotency_key="k")
        assert flow.submit_sync(connection=connection, idempotency_key="k").id == handle.id
        connection.commit()
    assert tuple(await sql.fetchrow(count)) == (1, 2)
    with pytest.raises(TimeoutError):
        handle.result_sync(timeout=0)
    assert handle.cancel_sync().status == "cancelled"


async def test_a_file_of_http_and_command_steps(deployment, live_api, endpoint, tmp_path):
    echo, broken = await live_api.job("echo"), await live_api.job("fail", retry={"maxAttempts": 1})
    hook = await live_api.job("http", config={"url": endpoint.url})
    reads = {"command": TASKFLOW, "args": ["workflows", "parents", "--step", "first"]}
    home = {"TASKFLOW_HOME": str(deployment.settings.home)}
    command = await live_api.job("command", config=reads | {"env": home})
    file = tmp_path / "flow.yaml"
    text = f"""name: mixed
steps:
  - {{name: first, job: {echo}, payloads: [é, 9007199254740993]}}
  - {{name: broken, job: {broken}}}
  - {{name: hook, job: {hook}, after: [first]}}
  - {{name: reads, job: {command}, after: [first, hook, broken], when: finished}}
"""
    file.write_text(text.replace("\n", "\r\n"), encoding="utf-16")
    done = deployment.cli("workflows", "submit", str(file), "--wait")
    assert (done.returncode, "error: step broken" in done.stderr) == (1, True), done.stderr
    workflow = done.stdout.strip()
    assert "4 of 5 succeeded, 1 failed" in deployment.cli("workflows", "show", workflow).stdout
    reader = (await live_api.ok("GET", f"workflows/{workflow}"))["steps"][-1]["runId"]
    lines = (await live_api.ok("GET", f"runs/{reader}"))["logs"]
    assert [json.loads(line["message"])["result"] for line in lines] == ["é", 2**53 + 1]

    refused = deployment.cli("workflows", "submit", "-", stdin=text.replace("[first]", "[frist]"))
    assert "steps[2].after: there is no step 'frist' (line 5)" in refused.stderr
