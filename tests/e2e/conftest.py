import pytest

from tests.support import sample_app
from tests.support.shell import Shell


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


@pytest.fixture
def taskflow(deployment, tmp_path, monkeypatch):
    """The command, in the test's own folder."""
    monkeypatch.chdir(tmp_path)
    return Shell(deployment.settings.home)
