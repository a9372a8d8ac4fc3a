"""Real servers for every test: one Postgres and one Redis a session, and a database a test."""

import asyncio
import contextlib
import os
import secrets

import asyncpg
import pytest
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from taskflow.bootstrap.services import Services, migrate_database
from taskflow.infrastructure.embedded.servers import EmbeddedServers
from taskflow.settings import Settings
from tests.support.databases import query, with_database
from tests.support.fleet import Fleet
from tests.support.mock_http import MockHttp
from tests.support.rest import in_process, over_the_network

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


@contextlib.contextmanager
def _installation(servers, folder):
    name = f"test_{secrets.token_hex(6)}"
    maintenance = with_database(servers.postgres.url, "postgres")
    url = with_database(servers.postgres.url, name)
    query(maintenance, f"CREATE DATABASE {name} TEMPLATE taskflow")
    # The installation's ID prefixes its Redis keys.
    query(url, f"UPDATE taskflow.installation SET id = '{name}'")
    yield Settings(home=folder / "home", database_url=url, redis_url=servers.redis.url, port=0)
    query(maintenance, f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def settings(servers, tmp_path):
    with _installation(servers, tmp_path) as fresh:
        yield fresh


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


@pytest.fixture
async def api(services):
    """The REST API in the test's own process, as the local admin. No worker runs."""
    async with in_process(services) as opened:
        yield opened


@pytest.fixture(scope="session")
def new_fleet(servers, tmp_path_factory):
    """Like `fleet`, for fixtures that outlast a test."""

    @contextlib.contextmanager
    def opened():
        folder = tmp_path_factory.mktemp("deployment")
        with _installation(servers, folder) as fresh, Fleet(fresh, folder) as started:
            yield started

    return opened


@pytest.fixture(scope="session")
def deployment(new_fleet):
    """A server whose worker has the sample app. Shared, so a test looks only at its own runs."""
    with new_fleet() as started:
        started.server(
            "--app", "tests.support.sample_app:app", "--allow-commands", http_allow="127.0.0.1"
        )
        yield started


@pytest.fixture
async def live_api(deployment):
    """Like `api`, but on the shared deployment, where runs are executed."""
    async with over_the_network(deployment) as opened:
        yield opened


@pytest.fixture
def endpoint():
    """A loopback HTTP server, which the shared deployment may call."""
    with MockHttp() as started:
        yield started
