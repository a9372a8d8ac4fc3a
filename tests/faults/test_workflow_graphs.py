"""Random graphs on four workers that are killed: no step starts early, and none is stranded."""

import contextlib
import json
import os
import random
import signal

from taskflow.domain.runs import RunOptions
from taskflow.domain.users import LOCAL_ADMIN
from taskflow.domain.workflows import StepOrder
from tests.faults.workflow_jobs import app


def random_graph(chance):
    steps = []
    for number in range(chance.randint(4, 12)):
        after = [step.name for step in chance.sample(steps, min(number, chance.randint(0, 3)))]
        size = chance.choice([1, 1, 1, 3, 12])
        payloads = [json.dumps({"fails": chance.random() < 0.03}) for _ in range(size)]
        when = chance.choice(["succeeded", "succeeded", "finished"])
        steps.append(StepOrder(f"s{number}", "node", RunOptions(), payloads, True, after, when))
    return steps


def expected_to_run(steps):
    ran, succeeded = set(), set()
    for step in steps:
        if step.when == "finished" or succeeded.issuperset(step.after):
            ran.add(step.name)
            if not any(json.loads(payload)["fails"] for payload in step.payloads):
                succeeded.add(step.name)
    return ran


def assert_in_order(lines, graphs, runs):
    """Nothing that a parent did comes after its child's first start."""
    first, last = {}, {}
    for place, line in enumerate(lines):
        first.setdefault(line.split()[1], place)
        last[line.split()[1]] = place
    for workflow, steps in graphs.items():
        for step in steps:
            starts = [first[run] for run in runs[workflow, step.name] if run in first]
            parents = [run for name in step.after for run in runs[workflow, name] if run in last]
            assert all(last[run] < start for run in parents for start in starts), step


async def test_no_step_runs_early_or_is_stranded(rig):
    chance, services = random.Random(6), rig.services
    options = {"app": "tests.faults.workflow_jobs:app", "lease": 3600, "concurrency": 4}
    workers = [rig.fleet.spawn("worker", **options) for _ in range(4)]
    for worker in workers:
        worker.wait_for_output("the worker is ready")
    await services.declarations.introduce(app.jobs["node"].definition)
    graphs, runs = {}, {}
    for _ in range(3):
        begun = len(rig.ledger.starts())
        for steps in [random_graph(chance) for _ in range(10)]:
            graphs[await services.submitting.submit(LOCAL_ADMIN, "random", steps)] = steps
        await rig.progress(20)
        # An executor that is killed is replaced at once, with no lease to wait for.
        with contextlib.suppress(ProcessLookupError):
            os.kill(chance.choice(rig.ledger.starts()[begun:]).pid, signal.SIGKILL)
    await rig.drained()

    record = rig.fleet.folder / "order.ledger"
    lines = record.read_text().splitlines()
    for workflow, steps in graphs.items():
        ran = expected_to_run(steps)
        for step in steps:
            page = await services.step_results.of_step(workflow, step.name, None, 100)
            runs[workflow, step.name] = ids = [run.id for run in page.items]
            assert {f"end {run}" in lines for run in ids} == {step.name in ran}
    assert_in_order(lines, graphs, runs)

    failed = [w for w in graphs if (await services.workflows.get(w)).status == "failed"]
    assert 0 < len(failed) < len(graphs)
    rig.ledger.open("mended")
    for workflow in failed:
        await services.workflows.retry(LOCAL_ADMIN, workflow)
    assert await rig.drained() == {"succeeded": sum(map(len, runs.values()))}
    assert {(await services.workflows.get(w)).status for w in graphs} == {"succeeded"}
    assert len({entry.run_id for entry in rig.ledger.ends()}) == sum(map(len, runs.values()))
