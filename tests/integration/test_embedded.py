"""The embedded servers, with real programs, processes and signals."""

import asyncio
import os
import shutil
import signal
import stat
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import asyncpg
import psutil
import pytest
import redis

from taskflow.domain.errors import StartupError, Unavailable
from taskflow.infrastructure.embedded import binaries, cluster, downloads, logs
from taskflow.infrastructure.embedded.account import server_account
from taskflow.infrastructure.embedded.home import Addresses, attach, prepare_home
from taskflow.infrastructure.embedded.leftovers import is_alive
from taskflow.infrastructure.embedded.servers import EmbeddedServers
from tests.support.waiting import until

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root runs servers as another user")

OWNER = """
import pathlib, sys
from taskflow.infrastructure.embedded.servers import EmbeddedServers
with EmbeddedServers(pathlib.Path(sys.argv[1])) as servers:
    print(servers.postgres.pid, servers.redis.pid, flush=True)
    sys.stdin.read()
"""


def sql(servers: EmbeddedServers, statement: str) -> Any:
    async def fetch() -> Any:
        connection = await asyncpg.connect(servers.postgres.url)
        try:
            return await connection.fetchval(statement)
        finally:
            await connection.close()

    return asyncio.run(fetch())


def redis_command(servers: EmbeddedServers, *command: str) -> Any:
    with redis.Redis.from_url(servers.redis.url) as client:
        return client.execute_command(*command)


def one_line(caught: pytest.ExceptionInfo[Exception]) -> bool:
    return len(str(caught.value).splitlines()) == 1


@contextmanager
def owner_process(home: Path) -> Iterator[subprocess.Popen[str]]:
    """Another process that runs the home's servers, and is killed on leaving."""
    with subprocess.Popen(
        [sys.executable, "-c", OWNER, home],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as owner:
        try:
            yield owner
        finally:
            owner.kill()


def orphan_servers(home: Path) -> list[psutil.Process]:
    with owner_process(home) as owner:
        return [psutil.Process(int(pid)) for pid in owner.stdout.readline().split()]


@pytest.fixture(scope="module")
def template(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Path]:
    """A stopped home with one row in it. Copying it is quicker than initdb."""
    home = tmp_path_factory.mktemp("template")
    with EmbeddedServers(home) as servers:
        sql(servers, "CREATE TABLE kept AS SELECT 1 AS n")
    yield home
    shutil.rmtree(home)


@pytest.fixture
def empty_home(tmp_path: Path) -> Iterator[Path]:
    home = tmp_path / "données de l'équipe" / ("long " * 30) / "home"
    yield home
    shutil.rmtree(home, ignore_errors=True)


@pytest.fixture
def home(template: Path, empty_home: Path) -> Path:
    # As root the copy is root's, so each test also covers a restore that lost its owners.
    return shutil.copytree(template, empty_home)


@pytest.fixture
def servers(home: Path) -> Iterator[EmbeddedServers]:
    with EmbeddedServers(home) as running:
        yield running


def test_postgres_is_durable_and_set_up_for_a_queue(servers: EmbeddedServers) -> None:
    expected = {
        "fsync": "on",
        "synchronous_commit": "on",
        "server_encoding": "UTF8",
        "timezone": "UTC",
        "jit": "off",
        "is_superuser": "on",
    }
    assert {name: sql(servers, f"SHOW {name}") for name in expected} == expected
    assert sql(servers, "SELECT datcollate FROM pg_database WHERE datname = 'taskflow'") == "C"


def test_a_restart_keeps_the_urls_and_only_the_data_of_postgres(home: Path) -> None:
    with EmbeddedServers(home) as first:
        sql(first, "INSERT INTO kept VALUES (2)")
        redis_command(first, "SET", "key", "value")
        processes = [psutil.Process(first.postgres.pid), psutil.Process(first.redis.pid)]
    assert not any(map(is_alive, processes))
    assert not first.redis.socket_path.parent.exists()

    with EmbeddedServers(home) as second:
        assert second.addresses == first.addresses
        assert sql(second, "SELECT sum(n) FROM kept") == 3
        assert redis_command(second, "DBSIZE") == 0


def test_the_servers_are_private_and_detached(home: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("TASKFLOW_SECRET", "hidden")
    with EmbeddedServers(home) as servers:
        assert sql(servers, "SHOW listen_addresses") == ""
        assert redis_command(servers, "INFO", "server")["tcp_port"] == 0
        # A backend's child shows what the server inherited; process titles hide it from outside.
        sql(servers, "CREATE TABLE environment (line text)")
        sql(servers, "COPY environment FROM PROGRAM 'env'")
        assert "TASKFLOW" not in sql(servers, "SELECT string_agg(line, ' ') FROM environment")
        for server in (servers.postgres, servers.redis):
            assert stat.S_IMODE(server.socket_path.parent.stat().st_mode) == 0o700
            assert os.getsid(server.pid) == server.pid
            assert psutil.Process(server.pid).uids().real != 0


def test_attach_finds_only_running_servers(home: Path) -> None:
    with pytest.raises(Unavailable, match="run `taskflow start`"):
        attach(home / "missing")
    with EmbeddedServers(home) as servers:
        assert attach(home) == servers.addresses
        servers.redis.kill()
        assert attach(home) == servers.addresses
        servers.postgres.kill()
        with pytest.raises(Unavailable, match="run `taskflow start`"):
            attach(home)
    with pytest.raises(Unavailable, match="run `taskflow start`"):
        attach(home)


def test_one_server_can_be_embedded_alone(empty_home: Path) -> None:
    with EmbeddedServers(empty_home, postgres=False) as servers:
        assert attach(empty_home) == Addresses(None, servers.redis.url)
        assert not (empty_home / "postgres").exists()


def test_a_second_start_is_refused_and_harms_nothing(servers: EmbeddedServers, home: Path) -> None:
    with pytest.raises(StartupError, match=r"already running.*taskflow stop") as caught:
        EmbeddedServers(home).start()
    assert one_line(caught)
    with EmbeddedServers(home, postgres=False, redis=False) as nothing:
        assert nothing.addresses == Addresses(None, None)
    assert attach(home) == servers.addresses
    assert redis_command(servers, "PING")


def test_revive_restarts_crashed_servers_but_not_stopped_ones(servers: EmbeddedServers) -> None:
    sql(servers, "INSERT INTO kept VALUES (2)")
    servers.postgres.kill()
    servers.redis.kill()
    servers.revive()
    assert sql(servers, "SELECT sum(n) FROM kept") == 3
    assert redis_command(servers, "PING")

    postgres_pid = servers.postgres.pid
    servers.redis.stop()
    servers.revive()
    assert (servers.postgres.pid, servers.redis.pid) == (postgres_pid, None)
    servers.redis.start()
    assert redis_command(servers, "PING")


async def test_revive_ends_a_backend_that_outlives_postgres(servers: EmbeddedServers) -> None:
    connection = await asyncpg.connect(servers.postgres.url)
    backend = psutil.Process(connection.get_server_pid())
    busy = asyncio.create_task(connection.execute("DO $$ BEGIN LOOP END LOOP; END $$"))
    await asyncio.to_thread(until, lambda: "DO" in " ".join(backend.cmdline()))
    os.kill(servers.postgres.pid, signal.SIGKILL)
    until(lambda: servers.postgres.pid is None)

    servers.revive()

    assert not is_alive(backend)
    with pytest.raises((asyncpg.PostgresError, OSError)):
        await busy
    assert await asyncio.to_thread(sql, servers, "SELECT n FROM kept") == 1


def test_a_start_replaces_its_own_orphans_and_no_others(home: Path, tmp_path: Path) -> None:
    with EmbeddedServers(tmp_path / "neighbour", postgres=False) as neighbour:
        orphans = orphan_servers(home)
        assert [is_alive(orphan) for orphan in orphans] == [True, True]
        with EmbeddedServers(home) as servers:
            assert not any(map(is_alive, orphans))
            assert sql(servers, "SELECT n FROM kept") == 1
            assert redis_command(servers, "PING")
        assert redis_command(neighbour, "PING")


def test_a_start_spares_the_new_owner_of_a_stale_pid(home: Path) -> None:
    orphans = orphan_servers(home)
    for orphan in orphans:
        orphan.kill()
    until(lambda: not any(map(is_alive, orphans)))
    options = server_account().process_options()
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, **options) as bystander:
        socket_lock = Path(f"{EmbeddedServers(home).postgres.socket_path}.lock")
        for stale in (home / "postgres/data/postmaster.pid", socket_lock):
            _, rest = stale.read_text().split("\n", 1)
            stale.write_text(f"{bystander.pid}\n{rest}")
        with EmbeddedServers(home) as servers:
            assert sql(servers, "SELECT n FROM kept") == 1
        assert bystander.poll() is None


def test_a_deleted_home_starts_empty_even_with_orphans(home: Path) -> None:
    orphans = orphan_servers(home)
    shutil.rmtree(home)
    with EmbeddedServers(home) as servers:
        assert sql(servers, "SELECT to_regclass('kept')") is None
        assert not any(map(is_alive, orphans))


def test_a_start_killed_during_initdb_leaves_a_usable_home(empty_home: Path) -> None:
    with owner_process(empty_home):
        until(lambda: any(empty_home.glob("postgres/partial-*/PG_VERSION")))
    assert not (empty_home / "postgres/data").exists()
    with EmbeddedServers(empty_home) as servers:
        assert sql(servers, "SELECT current_database()") == "taskflow"


def test_a_server_that_fails_gives_the_cause_and_frees_the_home(home: Path) -> None:
    settings = home / "postgres/data/postgresql.auto.conf"
    settings.write_text("shared_preload_libraries = 'absent'\n")
    broken = EmbeddedServers(home)
    with pytest.raises(
        StartupError, match=r"Postgres did not start.*absent.*postgres.log"
    ) as caught:
        broken.start()
    assert one_line(caught)
    assert broken.redis.pid is None

    settings.write_text("")
    with EmbeddedServers(home) as servers:
        assert sql(servers, "SELECT n FROM kept") == 1


def test_a_link_in_place_of_the_socket_folder_is_refused(empty_home: Path, tmp_path: Path) -> None:
    servers = EmbeddedServers(empty_home)
    folder = servers.redis.socket_path.parent
    folder.symlink_to(tmp_path)
    try:
        with pytest.raises(StartupError, match="not TaskFlow's own folder"):
            servers.start()
    finally:
        folder.unlink()


def test_a_home_is_closed_to_others_unless_already_in_use(tmp_path: Path) -> None:
    for name in ("empty", "shared", "shared/other"):
        (tmp_path / name).mkdir()
        (tmp_path / name).chmod(0o755)
    for name, mode in {"new/home": 0o700, "empty": 0o700, "shared": 0o755}.items():
        prepare_home(tmp_path / name)
        assert stat.S_IMODE((tmp_path / name).stat().st_mode) == mode

    (tmp_path / "file").touch()
    with pytest.raises(StartupError, match="set TASKFLOW_HOME"):
        prepare_home(tmp_path / "file")


def test_logs_are_bounded_and_hold_no_payloads(
    servers: EmbeddedServers, home: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    log = home / "logs/postgres.log"
    sql(servers, "ALTER TABLE kept ADD payload text, ADD CHECK (n > 0)")
    with pytest.raises(asyncpg.CheckViolationError):
        sql(servers, "INSERT INTO kept VALUES (0, 'confidential')")
    assert "violates check constraint" in log.read_text()
    assert "confidential" not in log.read_text()

    monkeypatch.setattr(logs, "MAX_BYTES", 1000)
    sql(servers, "DO $$ BEGIN RAISE LOG '%', repeat('x', 5000); END $$")
    servers.revive()
    sql(servers, "DO $$ BEGIN RAISE LOG 'afterwards'; END $$")
    assert "afterwards" in log.read_text()
    assert max(file.stat().st_size for file in log.parent.glob("postgres.*")) <= 1000


def test_data_of_another_major_version_asks_for_that_version(
    home: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(downloads, "CHANNEL", (tmp_path / "no-channel").as_uri())
    monkeypatch.setattr(downloads, "cache_folder", lambda: tmp_path / "cache")
    (home / "postgres/data/PG_VERSION").write_text("99\n")
    with pytest.raises(StartupError, match=r"download Postgres 99.*DATABASE_URL") as caught:
        EmbeddedServers(home).start()
    assert one_line(caught)
    assert list((tmp_path / "cache").iterdir()) == []


def test_old_and_incomplete_installations_are_passed_over(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    installations = {"old": (13, ["initdb"]), "incomplete": (17, []), "good": (16, ["initdb"])}
    for name, (major, others) in installations.items():
        (tmp_path / name).mkdir()
        for program in ("postgres", *others):
            script = tmp_path / name / program
            script.write_text(f"#!/bin/sh\necho 'postgres (PostgreSQL) {major}.1'\n")
            script.chmod(0o755)
    monkeypatch.setenv("PATH", os.pathsep.join(str(tmp_path / name) for name in installations))
    caller = server_account()._replace(uid=os.geteuid())
    monkeypatch.setattr(binaries, "server_account", lambda: caller)
    assert binaries.find_postgres(None, print) == tmp_path / "good"


@as_root
def test_the_servers_account_cannot_read_the_rest_of_the_home(
    servers: EmbeddedServers, home: Path
) -> None:
    (home / "credential").write_text("secret")
    (home / "credential").chmod(0o644)
    for path in (home / "credential", "../../credential"):
        quoted = str(path).replace("'", "''")
        with pytest.raises(asyncpg.InsufficientPrivilegeError):
            sql(servers, f"SELECT pg_read_file('{quoted}')")
    assert stat.S_IMODE(home.stat().st_mode) == 0o700


@as_root
def test_without_proc_roots_data_lives_outside_the_home(
    empty_home: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    with TemporaryDirectory(dir="/tmp") as outside:
        monkeypatch.setattr(cluster, "OPEN_FILES", Path(outside, "no-proc"))
        monkeypatch.setattr(cluster, "OUTSIDE_HOMES", Path(outside))
        with EmbeddedServers(empty_home, redis=False) as servers:
            data = Path(sql(servers, "SHOW data_directory"))
        assert data.is_relative_to(Path(outside).resolve())
        assert data == (empty_home / "postgres/data").resolve()
