import pytest

from tests.support import sample_app


@pytest.fixture
def jobs(deployment, monkeypatch):
    """The sample app, set up by the environment to use the shared deployment."""
    for name, value in deployment.settings.as_environment().items():
        monkeypatch.setenv(name, value)
    yield sample_app
    sample_app.app.close_sync()


@pytest.fixture
def client(deployment):
    return deployment.client()
