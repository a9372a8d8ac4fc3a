"""Real servers for every test: one Postgres and one Redis a session, and a database a test."""

import asyncio
import os
import secrets

import asyncpg
import pytest
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from taskflow.bootstrap import Services, migrate_database
from taskflow.infrastructure.embedded.servers import EmbeddedServers
from taskflow.settings import Settings
from tests.support.databases import query, with_database
from tests.support.fleet import Fleet

hypothesis_settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
hypothesis_settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _ignore_the_shells_settings():
    for name in [name for name in os.environ if name.startswith("TASKFLOW_")]:
        del os.environ[name]


@pytest.fixture(scope="session")
def servers(tmp_path_factory):
    """Shared, so no test may stop or flush them. Its own database is the migrated template."""
    with EmbeddedServers(tmp_path_factory.mktemp("servers")) as running:
        asyncio.run(migrate_database(Settings(database_url=running.postgres.url)))
        yield running


@pytest.fixture
def settings(servers, tmp_path):
    name = f"test_{secrets.token_hex(6)}"
    maintenance = with_database(servers.postgres.url, "postgres")
    url = with_database(servers.postgres.url, name)
    query(maintenance, f"CREATE DATABASE {name} TEMPLATE taskflow")
    # The installation's ID prefixes its Redis keys.
    query(url, f"UPDATE taskflow.installation SET id = '{name}'")
    yield Settings(home=tmp_path / "home", database_url=url, redis_url=servers.redis.url, port=0)
    query(maintenance, f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
async def services(settings):
    """The use cases and stores, in the test's own process."""
    opened = await Services.open(settings)
    yield opened
    await opened.aclose()


@pytest.fixture
async def sql(settings):
    connection = await asyncpg.connect(settings.database_url)
    yield connection
    await connection.close()


@pytest.fixture
def fleet(settings, tmp_path):
    """Real `taskflow` processes on the test's database."""
    with Fleet(settings, tmp_path) as started:
        yield started
