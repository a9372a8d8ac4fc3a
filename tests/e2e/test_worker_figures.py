from datetime import UTC, datetime
from importlib.metadata import version

from tests.support.shell import Shell
from tests.support.waiting import PATIENCE, until


def test_the_client_and_the_cli_show_what_a_worker_runs_and_uses(deployment, client, tmp_path):
    taskflow = Shell(deployment.settings.home)
    run = client.jobs.enqueue("wait_for", {"file": str(tmp_path / "go")})
    until(lambda: run.id in [current["id"] for current in taskflow.json("workers runs")])
    assert "wait_for" in taskflow("workers runs").stdout
    (tmp_path / "go").touch()
    client.runs.wait(run.id, timeout=PATIENCE)

    sample = until(lambda: next(client.workers.samples(), None))
    assert run.id not in [current.id for current in client.workers.runs(sample.worker_id)]
    assert " MB" in taskflow("workers list").stdout
    assert client.server().version == version("taskflow-jobs")
    assert client.server().started_at < datetime.now(UTC)
