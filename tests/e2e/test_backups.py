"""`taskflow backup` and `restore`, on embedded servers of their own."""

import asyncio
import zipfile

import pytest

from taskflow.bootstrap.services import Services
from taskflow.infrastructure.embedded.servers import EmbeddedServers
from taskflow.settings import Settings
from tests.support import by_hand
from tests.support.databases import query
from tests.support.fleet import Fleet
from tests.support.rest import in_process
from tests.support.shell import Shell

SECRET = "hunter2-hunter2"


async def fill(home):
    services = await Services.open(Settings(home=home), migrate=True)
    async with in_process(services) as api:
        await api.ok("PUT", "secrets/word", {"value": SECRET})
        script = {"command": f'test "$WORD" = {SECRET}', "shell": True}
        await api.job("command", name="check", config=script | {"env": {"WORD": "${secret:word}"}})
        await api.ok("PUT", "jobs/check/schedule", {"cron": "0 3 29 2 *"})
        await api.enqueue("check")
        await by_hand.define(services)
        done, running = await by_hand.enqueue(services, 2)
        await by_hand.enqueue(services, delay_ms=3_600_000)
        ticket = await by_hand.enlist(services)
        await by_hand.settle(services, await by_hand.claim(services, ticket, [done]))
        await by_hand.claim(services, ticket, [running])
    await services.aclose()


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """A stopped home, and a backup that was made while it ran."""
    folder = tmp_path_factory.mktemp("saved")
    home, file = folder / "home", folder / "my backup"
    with EmbeddedServers(home) as servers:
        asyncio.run(fill(home))
        query(servers.postgres.url, "UPDATE taskflow.workers SET lease_ms = 100")
        assert "holds the key" in Shell(home)(f"backup '{file}'").stderr
        refusal = Shell(home)(f"restore --replace '{file}'", code=1).stderr
        assert "already running" in refusal
    return home, file


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def test_a_restored_home_carries_on_where_the_backup_was_made(saved, tmp_path):
    _, file = saved
    assert file.stat().st_mode & 0o777 == 0o600
    home = tmp_path / "new" / "home"
    taskflow = Shell(home)
    assert "warning" not in taskflow(f"restore '{file}'").stderr
    assert names_in(home) == ["postgres", "secret.key"]
    assert (home / "secret.key").stat().st_mode & 0o777 == 0o600

    with Fleet(Settings(home=home, port=0), tmp_path) as fleet:
        server = fleet.server(lease="2s")
        taskflow("wait 1 2 3")
        assert [a["outcome"] for a in taskflow.json("runs show 3")["attempts"]] == [
            "lost",
            "succeeded",
        ]
        assert taskflow.json("runs show 4")["status"] == "delayed"
        assert taskflow.json("jobs show check")["schedule"]["cron"] == "0 3 29 2 *"
        assert taskflow.json("enqueue job")["id"] == "5"

        taskflow("config set keep-succeeded 90d")
        assert taskflow("config get keep-succeeded").stdout == "90d\n"
        taskflow("jobs update job --keep-cancelled forever")
        assert taskflow.json("jobs show job")["retention"] == {"cancelledMs": "forever"}
        assert server.stop() == 0


def test_replacing_is_explicit_and_keeps_the_old_data_and_key(saved, tmp_path):
    home, _ = saved
    taskflow, file = Shell(home), tmp_path / "keyless"
    assert "is NOT in it" in taskflow(f"backup --without-key {file}").stderr
    (home / "secret.key").write_text("another")
    old = (home / "postgres").stat().st_ino

    assert "--replace" in taskflow(f"restore {file}", code=1).stderr
    assert "key that is not in use here" in taskflow(f"restore --replace {file}").stderr
    [previous] = home.glob("replaced-*")
    assert (previous / "postgres").stat().st_ino == old != (home / "postgres").stat().st_ino
    assert (previous / "secret.key").read_text() == (home / "secret.key").read_text() == "another"


def test_a_bad_file_changes_nothing(saved, tmp_path):
    home, file = saved
    taskflow, bad, whole = Shell(home), tmp_path / "bad", file.read_bytes()
    before = names_in(home), (home / "postgres").stat().st_ino
    flipped = whole[:5000] + bytes([whole[5000] ^ 1]) + whole[5001:]
    for content in (b"", b"PGDMP", whole[: len(whole) // 2], whole[:-1], flipped, b"K" + whole[1:]):
        bad.write_bytes(content)
        assert "not a TaskFlow backup" in taskflow(f"restore --replace {bad}", code=2).stderr

    with zipfile.ZipFile(file) as source, zipfile.ZipFile(bad, "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name)[:3000])
    assert "pg_restore failed" in taskflow(f"restore --replace {bad}", code=1).stderr
    assert (names_in(home), (home / "postgres").stat().st_ino) == before


def test_a_backup_overwrites_only_a_backup_and_only_when_whole(saved, tmp_path):
    home, file = saved
    notes = tmp_path / "notes"
    notes.write_text("mine")
    Shell(home)(f"backup {notes}", code=2)
    assert "no database" in Shell(tmp_path / "typo")(f"backup {tmp_path}/x", code=3).stderr
    assert (names_in(tmp_path), notes.read_text()) == (["notes"], "mine")

    whole = file.read_bytes()
    with EmbeddedServers(home).vacated():
        Shell(home)(f"backup '{file}'", code=1)
    assert (names_in(file.parent), file.read_bytes()) == (["home", "my backup"], whole)
