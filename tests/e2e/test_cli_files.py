import json

import pytest

from tests.support.files import CRONTAB, SAVINGS, YAML
from tests.support.shell import Shell


@pytest.fixture
def taskflow(fleet):
    fleet.server("--allow-commands")
    return Shell(fleet.settings.home)


def test_definitions_go_to_a_file_and_back(taskflow, fleet, tmp_path):
    assert "+ job notify" in taskflow("apply - --dry-run", stdin=YAML).stdout
    assert taskflow.json("export")["jobs"] == []
    assert "Created 3" in taskflow("apply -", stdin=SAVINGS["utf-16"](YAML)).stderr

    for name in ("all.yaml", "all.json"):
        taskflow(f"export -o {tmp_path / name}")
        assert taskflow.json(f"apply {tmp_path / name}")["unchanged"] == 4
    assert json.loads((tmp_path / "all.json").read_text()) == taskflow.json("export")

    edited = taskflow("export").stdout.replace("9007199254740993", r'"\e[2J"')
    assert taskflow("apply -", stdin=edited).stdout == (
        '~ job café report\n    payload.account: 9007199254740993 -> "\\u001b[2J"\n'
    )
    assert "(line 7)" in taskflow("apply -", stdin=YAML.replace("echo", "eco"), code=2).stderr
    client = fleet.client()
    assert client.files.apply(client.files.export()).updated == 0
    assert client.files.apply({"queues": [{"name": "more"}]}).created == 1


def test_moving_in_from_a_crontab(taskflow, tmp_path):
    def imported(text=CRONTAB):
        return json.loads(taskflow(f"{command} --json", stdin=text).stdout)

    def statuses():
        return [job["status"] for job in taskflow.json("jobs list")]

    command = "import crontab - --timezone Europe/Berlin"
    taskflow(f"{command} --dry-run", stdin=CRONTAB)
    assert statuses() == []
    said = taskflow(command, stdin=CRONTAB).stderr
    assert "line 2: MAILTO" in said
    assert "line 9: @reboot" in said
    assert statuses() == ["paused"] * 3

    taskflow(f"{command} --host elsewhere", stdin="@yearly true")
    taskflow(said.splitlines()[-1].strip().removeprefix("taskflow "))
    assert sorted(statuses()) == ["active"] * 3 + ["paused"]

    again = imported(CRONTAB.replace("05 04", "06 04"))
    assert [(job["line"], job["action"], job["status"]) for job in again["jobs"]] == [
        (3, "update", "active"),
        (8, "unchanged", "active"),
        (10, "unchanged", "active"),
    ]
    assert [part["line"] for part in again["skipped"]] == [2, 9]
    assert "line 2: " in taskflow(command, stdin="@daily new\n61 * * * * x", code=2).stderr
    assert len(statuses()) == 4

    line = f"HOME={tmp_path}\nWHO='$USER'\n@yearly echo $WHO 100\\% $(pwd) $(cat) # all%a%b"
    (job,) = imported(line)["jobs"]
    taskflow("import resume")
    assert "values of" not in taskflow("export").stderr
    imported("DB_PASSWORD=hunter2\nAPI_TOKEN=${secret:api}\n@yearly backup")
    assert "holds the values of DB_PASSWORD.\n" in taskflow("export").stderr
    output = taskflow(f"enqueue {job['name']} --wait").stdout
    assert f"$USER 100% {tmp_path} a b\n" in output
