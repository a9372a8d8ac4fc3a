"""Real servers for every test: one Postgres and one Redis a session, and a database a test."""

import contextlib
import os

import asyncpg
import msgspec
import pytest
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from taskflow.bootstrap.services import Services
from taskflow.infrastructure.embedded.servers import EmbeddedServers
from taskflow.testing.installations import Installations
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
    """Shared, so no test may stop or flush them."""
    with EmbeddedServers(tmp_path_factory.mktemp("servers")) as running:
        yield running


@pytest.fixture(scope="session")
def installations(servers):
    return Installations(servers)


@contextlib.contextmanager
def _on_a_free_port(installations, folder):
    with installations.fresh(folder / "home") as fresh:
        yield msgspec.structs.replace(fresh, port=0)


@pytest.fixture
def settings(installations, tmp_path):
    with _on_a_free_port(installations, tmp_path) as fresh:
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
def new_fleet(installations, tmp_path_factory):
    """Like `fleet`, for fixtures that outlast a test."""

    @contextlib.contextmanager
    def opened():
        folder = tmp_path_factory.mktemp("deployment")
        with _on_a_free_port(installations, folder) as fresh, Fleet(fresh, folder) as started:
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
