"""What pruning removes and what it leaves. Time passes by moving every stamp back."""

import asyncio
from datetime import timedelta

import pytest

from taskflow import App
from taskflow.domain.attempts import Outcome
from taskflow.domain.errors import InvalidInput
from taskflow.domain.retention import Retention, read_period
from taskflow.infrastructure.postgres.pruning import PostgresPruning
from taskflow.runtime.pruner import Pruner
from tests.support import by_hand

DAY = 86_400_000
STAMPS = {
    "runs": ["created_at"],
    "finished_runs": ["created_at", "finished_at"],
    "workflows": ["created_at", "finished_at", "review_at"],
    "pruning_marks": ["oldest"],
    "pruning_turn": ["ends_at"],
}


class History:
    def __init__(self, services, sql, ticket):
        self.services, self.sql, self.ticket = services, sql, ticket
        self.store = PostgresPruning(services.database)

    async def finish(self, ids, outcome=Outcome.SUCCEEDED):
        await self.services.backlog.release_due(100)
        claims = await by_hand.claim(self.services, self.ticket, ids)
        assert len(claims) == len(ids)
        await by_hand.settle(self.services, claims, outcome)
        await self.sql.execute("UPDATE taskflow.finished_runs SET unhandled = false")
        return ids

    async def add(self, count=1, job="job", outcome=Outcome.SUCCEEDED):
        return await self.finish(await by_hand.enqueue(self.services, count, job), outcome)

    async def wait(self, days):
        await self.services.counters.fold()
        for table, columns in STAMPS.items():
            moved = ", ".join(f"{column} = {column} - $1::interval" for column in columns)
            await self.sql.execute(f"UPDATE taskflow.{table} SET {moved}", timedelta(days))

    async def prune(self):
        """Returns how many steps it took."""
        pruner, steps = Pruner(self.store), 0
        while await pruner.prune() is not None:
            steps += 1
        return steps

    async def after(self, days):
        """The finished runs that are then left."""
        await self.wait(days)
        await self.prune()
        return await self.ids("finished_runs")

    async def ids(self, table, column="id"):
        rows = await self.sql.fetch(f"SELECT {column} FROM taskflow.{table} ORDER BY 1")
        return [row[0] for row in rows]


@pytest.fixture
async def history(services, sql):
    await by_hand.define(services, retry={"maxAttempts": 1})
    return History(services, sql, await by_hand.enlist(services))


async def test_by_default_only_dead_letters_outlast_thirty_days(api, history, sql):
    succeeded, dead = await history.add(300), await history.add(outcome=Outcome.FAILED)
    cancelled = await api.enqueue("job")
    await api.ok("POST", f"runs/{cancelled}/cancel")
    await api.enqueue("job")
    await sql.execute(
        "INSERT INTO taskflow.run_logs "
        "SELECT run_id, 1, 1, now(), 'stdout', NULL, 'said' FROM taskflow.attempts"
    )
    assert await history.after(29) == [*succeeded, *dead, int(cancelled)]
    assert await history.after(2) == dead
    assert (
        await history.ids("attempts", "run_id") == await history.ids("run_logs", "run_id") == dead
    )

    analytics = await history.services.counters.read(None, None, 5, 2)
    counts, _, days = (getattr(analytics, name) for name in analytics.__struct_fields__)
    assert {status: n for status, n in counts.items() if n} == {"queued": 1, "dead_lettered": 1}
    assert sum(day.succeeded for day in days) == 300


async def test_pruning_lowers_no_counter_in_the_metrics(api, history):
    async def counters():
        lines = (await api.get(f"{api.root}/metrics")).text.splitlines()
        return [line for line in lines if "_total{" in line]

    await history.add(3)
    await history.finish(await submit(api, "job"))
    before = await counters()
    assert any(line.endswith('outcome="succeeded"} 4') for line in before)
    assert await history.after(31) == []
    assert await counters() == before
    await history.services.counters.fold()
    assert await counters() == before


async def test_a_job_overrides_the_defaults_by_outcome_even_once_removed(api, history):
    await api.ok("PATCH", "config", {"retention": {"succeededMs": DAY, "deadLetteredMs": 5 * DAY}})
    keeper = await api.job(retention={"succeededMs": "forever"}, retry={"maxAttempts": 1})
    await history.add()
    kept, dead = await history.add(1, keeper), await history.add(1, keeper, Outcome.FAILED)
    await api.ok("DELETE", f"jobs/{keeper}")
    assert await history.after(2) == kept + dead
    assert await history.after(4000) == kept


async def test_a_run_is_kept_from_when_it_finished_and_hides_none_behind_it(history):
    late = await by_hand.enqueue(history.services, 150)
    await history.add(150)
    await history.wait(20)
    await history.finish(late)
    young = await history.add(150)
    assert await history.after(11) == late + young
    await history.wait(18)
    assert await history.store.due() == []
    assert await history.after(2) == []


async def test_a_change_applies_to_the_very_next_step(api, history):
    ids = await history.add(100)
    assert await history.after(10) == ids
    await api.ok("PATCH", "jobs/job", {"retention": {"succeededMs": DAY}})
    await history.wait(1)
    pruner = Pruner(history.store)
    await pruner.prune()
    left = await history.ids("finished_runs")
    assert 0 < len(left) < 100
    await api.ok("PATCH", "jobs/job", {"retention": None})
    while await pruner.prune() is not None:
        pass
    assert await history.ids("finished_runs") == left
    assert await history.after(20) == []


async def test_one_of_many_processes_does_the_work(history):
    await history.add(200)
    await history.wait(31)
    steps = await asyncio.gather(*(history.prune() for _ in range(4)))
    assert sorted(map(bool, steps)) == [False, False, False, True]
    assert await history.ids("finished_runs") == []


async def test_a_run_that_is_being_retried_keeps_its_history(api, history, sql):
    retried, spared, _ = await history.add(3)
    await history.wait(31)
    async with sql.transaction():
        await sql.execute("SELECT FROM taskflow.finished_runs WHERE id < 3 FOR UPDATE")
        await history.prune()
    await api.ok("POST", f"runs/{retried}/retry")
    await history.finish([retried])
    assert await history.ids("finished_runs") == [retried, spared]
    assert await history.after(1) == [retried]
    assert await history.ids("attempts", "run_id") == [retried, retried]
    assert await api.refusal("POST", f"runs/{spared}/retry") == (404, None)


async def test_a_repeat_of_a_pruned_run_makes_no_second_one(api, history):
    await api.ok("PATCH", "jobs/job", {"retention": {"succeededMs": 60_000}})
    request = {"url": "jobs/job/runs", "json": {}, "headers": {"Idempotency-Key": "k"}}
    run = (await api.post(**request)).json()["id"]
    await history.finish([int(run)])
    assert await history.after(1) == []
    repeat = await api.post(**request)
    assert repeat.status_code == 409
    assert f"already made run {run}" in repeat.text
    assert await api.ids("runs") == []


async def submit(api, *jobs, **options):
    """A workflow with a step for each job. Returns the IDs of their runs."""
    steps = [{"name": f"step-{n}", "job": job} for n, job in enumerate(jobs)]
    made = await api.ok("POST", "workflows", {"name": "flow", "steps": steps}, **options)
    return [int(step["runId"]) for step in made["steps"]]


async def test_a_workflow_stays_whole_while_unfinished_or_with_a_dead_letter(api, history):
    await api.ok("PATCH", "config", {"retention": {"deadLetteredMs": DAY}})
    first, second = await submit(api, "job", "job")
    await history.finish([first])
    await history.add()
    assert await history.after(40) == [first]
    await history.finish([second], Outcome.FAILED)
    assert await history.after(40) == [first, second]
    await api.ok("POST", "dlq/purge", {"all": True})
    assert await history.after(2) == []
    for table, column in ("workflows", "id"), ("workflow_steps", "key"), ("attempts", "run_id"):
        assert await history.ids(table, column) == []


async def test_a_workflow_lasts_as_long_as_its_longest_kept_run_and_its_key(api, history):
    brief = await api.job(retention={"succeededMs": 60_000})
    mixed = await history.finish(await submit(api, "job", brief))
    keyed = await history.finish(await submit(api, brief, headers={"Idempotency-Key": "k"}))
    await history.finish(await submit(api, brief))
    assert await history.after(1) == mixed + keyed
    assert await history.after(28) == mixed
    assert await history.after(2) == []


async def test_no_run_of_a_removed_workflow_can_be_retried(api, history):
    [run] = await history.finish(await submit(api, "job"))
    await history.wait(31)
    await history.store.review_workflows()
    assert await api.refusal("POST", f"runs/{run}/retry") == (409, None)
    assert await history.after(1) == []


async def test_only_an_admin_changes_it_and_it_survives_export(api):
    operator = {"headers": await api.user("operator")}
    job = {"name": "job", "handler": "noop", "retention": {"succeededMs": "forever"}}
    await api.ok("POST", "jobs", job, **operator)
    await api.ok("PATCH", "jobs/job", {"priority": 1}, **operator)
    shorter = {"retention": {"succeededMs": DAY}}
    for request in (
        ("PATCH", "jobs/job", shorter),
        ("PATCH", "jobs/job", {"retention": None}),
        ("PATCH", "config", shorter),
        ("POST", "import", {"jobs": [job | shorter]}),
    ):
        assert (await api.refusal(*request, **operator))[0] == 403
    for period in (0, 59_999, "never", 1e30):
        patch = {"retention": {"cancelledMs": period}}
        assert await api.refusal("PATCH", "jobs/job", patch) == (422, "retention.cancelledMs")
    assert (await api.ok("GET", "export"))["jobs"] == [job | {"priority": 1}]


def test_code_declares_it():
    app = App()
    app.job(name="job", keep_succeeded=timedelta(1), keep_cancelled=" Forever")(lambda: None)
    assert app.jobs["job"].definition.retention == Retention(DAY, "forever")


@pytest.mark.parametrize("typed", ["90", 90, "", "59s", "9999d", "-1d", "never", "3 weeks"])
def test_a_period_needs_its_unit_and_bounds(typed):
    with pytest.raises(InvalidInput):
        read_period(typed)
