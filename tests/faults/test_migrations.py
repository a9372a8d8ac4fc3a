"""Processes that meet an empty database together, or one that is ahead of them."""

import pytest

from tests.support.databases import query
from tests.support.waiting import PATIENCE, eventually


def test_servers_that_start_together_migrate_once(fleet, settings):
    query(settings.database_url, "DROP SCHEMA taskflow CASCADE")
    servers = [fleet.spawn("start", "--no-worker", home=fleet.folder / name) for name in "abc"]
    tokens = {server.wait_for_output(r"Setup token: +(\S+)\n")[1] for server in servers}
    assert tokens == {
        row[0]
        for row in query(settings.database_url, "SELECT setup_token FROM taskflow.installation")
    }
    assert len(tokens) == 1


async def test_a_migration_may_wait_longer_than_a_statement_may(fleet, settings, sql):
    await sql.execute("DROP SCHEMA taskflow CASCADE")
    async with sql.transaction():
        # Uncommitted, it holds up the migration's own CREATE SCHEMA.
        await sql.execute("SAVEPOINT held; CREATE SCHEMA taskflow")
        migration = fleet.spawn("migrate", database_timeout="1s")
        long_wait = """
            SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()
                AND wait_event_type = 'Lock' AND query_start < now() - interval '3 s'
        """
        await eventually(lambda: query(settings.database_url, long_wait)[0][0])
        await sql.execute("ROLLBACK TO held")
    assert migration.popen.wait(PATIENCE) == 0


@pytest.mark.parametrize("command", ["start", "worker", "migrate"])
def test_old_code_refuses_a_newer_schema(fleet, settings, command):
    query(settings.database_url, "UPDATE taskflow.alembic_version SET version_num = '9999'")
    refused = fleet.cli(command)
    assert refused.returncode != 0
    [line] = refused.stderr.splitlines()
    assert "schema 9999" in line
    assert "upgrade TaskFlow" in line
