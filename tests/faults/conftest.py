import pytest

from tests.faults.proxy import Proxy

pytest.register_assert_rewrite("tests.faults.rig")

from tests.faults.rig import Rig  # noqa: E402


@pytest.fixture
def rig(services, fleet):
    return Rig(fleet, services)


@pytest.fixture
def postgres_proxy(servers, settings):
    with Proxy(servers.postgres, settings.database_url) as proxy:
        yield proxy


@pytest.fixture
def redis_proxy(servers):
    with Proxy(servers.redis, servers.redis.url) as proxy:
        yield proxy
